// Matrix functions of tensors: batches, dtypes and derivatives.
#include "weft/sci/matrix_functions.h"

#include "ops/shared.h"
#include "sci/matrix_functions/triangular.h"
#include "sci/spectral/operands.h"
#include "weft/ops/complex.h"
#include "weft/ops/creation.h"
#include "weft/ops/reduce.h"
#include "weft/sci/linalg.h"

namespace weft::linalg {
namespace {

using host::Complex;

// A function of f64 or c128 matrices on the CPU, which autograd does not see.
struct PrimaryFunction {
  std::string_view op;
  std::function<Tensor(const Tensor&)> evaluate;
};

template <class T>
Tensor map_matrices(const Tensor& a, const std::function<Square<T>(const Square<T>&)>& function) {
  Tensor result = lapack::column_major_copy(a, dtype_of<T>());
  for (int64_t entry = 0; entry < filled_matrices(a); ++entry) {
    Square<T> matrix(lapack::checked_size(a.size(-1)));
    T* place = lapack::matrix_at<T>(result, entry);
    std::copy_n(place, matrix.values.size(), matrix.values.begin());
    try {
      std::ranges::copy(function(matrix).values, place);
    } catch (const LinAlgError& error) {
      throw LinAlgError(error.what() + host::batch_place(a, entry));
    }
  }
  return result;
}

// The result is real if `a` is, and no matrix's is marked as complex.
Tensor map_branches(const Tensor& a,
                    const std::function<BranchResult(const ComplexSquare&)>& function) {
  bool is_real = !is_complex(a.dtype());
  const Tensor result = map_matrices<Complex>(a, [&](const ComplexSquare& matrix) {
    BranchResult branch = function(matrix);
    is_real = is_real && !branch.is_on_cut;
    return std::move(branch.value);
  });
  return is_real ? clone(real(result)) : result;
}

Tensor apply_primary(const PrimaryFunction& function, const Tensor& a);

// The derivative at `a` along `direction` is the corner of the function of [a direction; 0 a].
Tensor frechet_derivative(const PrimaryFunction& function, const Tensor& a,
                          const Tensor& direction) {
  if (a.numel() == 0) return direction;
  // A direction of a's size affects neither the scaling nor what counts as rounding.
  const auto size_of = [](const Tensor& x) {
    const Tensor largest = max(abs(detach(x)), {-2, -1}, true);
    return where(largest > 1e-150, largest, 1);
  };
  const Tensor scale = size_of(a) / size_of(direction), corner = direction * scale;
  const Tensor finite = isfinite(abs(detach(corner)));
  const Tensor blocks =
      concat({concat({a, where(finite, corner, 0)}, -1), concat({zeros_like(a), a}, -1)}, -2);
  const int64_t n = a.size(-1);
  const Tensor change = slice(slice(apply_primary(function, blocks), -2, 0, n), -1, n) / scale;
  // What is not finite in a direction spreads over its matrix.
  return change + sum(where(finite, 0, detach(corner)), {-2, -1}, true);
}

Tensor apply_primary(const PrimaryFunction& function, const Tensor& a) {
  const Tensor result = function.evaluate(detach(a));
  const auto backward = [function](ops::Backward& pass) {
    const Tensor gradient =
        adjoint(frechet_derivative(function, pass.saved(0), adjoint(pass.gradient())));
    pass.give(0, is_complex(pass.dtype(0)) ? gradient : real(gradient));
  };
  const auto tangent = [&](const ops::Tensors& t) {
    const Tensor change = frechet_derivative(function, a, t[0]);
    return is_complex(result.dtype()) ? cast(change, DType::c128) : real(change);
  };
  return ops::record(result, {function.op, {a}, {a}, backward, tangent});
}

// Checks `a`, and calls `use` with it on the host.
Tensor on_host_matrices(std::string_view op, const Tensor& a,
                        const std::function<Tensor(const Tensor&)>& use) {
  host::check_square(op, a);
  const host::Home home(op, a);
  return home(use(host::fetch_finite(op, a, home.dtype())));
}

Tensor checked_primary(const PrimaryFunction& function, const Tensor& a) {
  return on_host_matrices(function.op, a,
                          [&](const Tensor& x) { return apply_primary(function, x); });
}

Tensor host_exponential(const Tensor& a) {
  const auto evaluate = [](const Tensor& x) {
    return host::with_double(x.dtype(),
                             [&]<class T>(T) { return map_matrices<T>(x, exponential<T>); });
  };
  return apply_primary({"expm", evaluate}, a);
}

// The real or imaginary part of exp(i a). For a complex a it is half of w exp(i a) + w̄ exp(-i a).
Tensor circular_function(std::string_view op, const Tensor& a, Complex weight) {
  return on_host_matrices(op, a, [&](const Tensor& x) {
    const Tensor turned = x * Complex(0, 1), first = weight * host_exponential(turned);
    if (!is_complex(x.dtype())) return real(first);
    return (first + std::conj(weight) * host_exponential(-turned)) * 0.5;
  });
}

Tensor checked_power(std::string_view op, const Tensor& a, double power) {
  const double epsilon = host::result_epsilon(a.dtype());
  const auto of_one = [=](const ComplexSquare& x) {
    return principal_power(op, x, power, epsilon);
  };
  return checked_primary({op, [=](const Tensor& x) { return map_branches(x, of_one); }}, a);
}

}  // namespace

Tensor expm(const Tensor& a) { return on_host_matrices("expm", a, host_exponential); }
Tensor cosm(const Tensor& a) { return circular_function("cosm", a, 1); }
Tensor sinm(const Tensor& a) { return circular_function("sinm", a, {0, -1}); }

Tensor logm(const Tensor& a) {
  const double epsilon = host::result_epsilon(a.dtype());
  const auto of_one = [=](const ComplexSquare& x) { return principal_logarithm(x, epsilon); };
  return checked_primary({"logm", [=](const Tensor& x) { return map_branches(x, of_one); }}, a);
}

Tensor sqrtm(const Tensor& a) { return checked_power("sqrtm", a, 0.5); }

Tensor fractional_matrix_power(const Tensor& a, double power) {
  constexpr std::string_view op = "fractional_matrix_power";
  if (!(std::abs(power) < 0x1p62)) {
    fail<ArgumentError>(op, "the power must be finite and below 2⁶², but is {}", power);
  }
  if (power != std::floor(power)) return checked_power(op, a, power);
  return on_host_matrices(
      op, a, [&](const Tensor& x) { return matrix_power(x, static_cast<int64_t>(power)); });
}

Tensor signm(const Tensor& a) {
  const auto of_one = [](const ComplexSquare& x) { return BranchResult{matrix_sign(x), false}; };
  return checked_primary({"signm", [=](const Tensor& x) { return map_branches(x, of_one); }}, a);
}

Tensor funm(const Tensor& a, const ScalarFunction& function) {
  host::refuse_tracked("funm", a);
  const PointValues values_at = [&](const std::vector<Complex>& points) {
    const Shape shape{std::ssize(points)};
    const Tensor values = function(Tensor::from(points, shape));
    if (values.shape() != shape) {
      fail<ShapeError>("funm", "the function took the shape {} to {}", shape, values.shape());
    }
    host::refuse_tracked("funm", values);
    return values.to_vector<Complex>();
  };
  const auto of_one = [&](const ComplexSquare& x) {
    ComplexSquare value = analytic_function(x, values_at);
    const double rounding = 1e-10 * value.norm();
    const bool has_imaginary_part =
        std::ranges::any_of(value.values, [&](Complex z) { return std::abs(z.imag()) > rounding; });
    return BranchResult{std::move(value), has_imaginary_part};
  };
  return on_host_matrices("funm", a, [&](const Tensor& x) { return map_branches(x, of_one); });
}

}  // namespace weft::linalg
