#include "weft/sci/polynomial.h"

#include <algorithm>

#include "sci/host.h"
#include "sci/polynomial/vectors.h"
#include "weft/ops/complex.h"
#include "weft/ops/creation.h"
#include "weft/ops/grids.h"
#include "weft/ops/linear.h"
#include "weft/ops/rearrange.h"
#include "weft/ops/reduce.h"
#include "weft/sci/linalg.h"
#include "weft/sci/spectral.h"

namespace weft {
namespace {

using polynomial::as_vector;
using polynomial::inexact_dtype;

// Keeps one coefficient at least.
Tensor without_leading_zeros(const Tensor& p, double tolerance = 0) {
  if (p.numel() == 0) return zeros({1}, p.dtype(), p.device());
  if (autograd::is_tracked(p)) return p;
  const std::vector<host::Complex> values = p.to_vector<host::Complex>();
  const auto first = std::find_if_not(values.begin(), values.end() - 1,
                                      [&](host::Complex z) { return std::abs(z) <= tolerance; });
  return slice(p, 0, first - values.begin());
}

Tensor combine_aligned(std::string_view op, const Tensor& a, const Tensor& b,
                       Tensor (*combine)(const Operand&, const Operand&)) {
  const int64_t size = std::max(a.numel(), b.numel());
  const auto aligned = [&](const Tensor& p) {
    return pad(as_vector(op, p), {{size - p.numel(), 0}});
  };
  return combine(aligned(a), aligned(b));
}

// count, count - 1, … 1, to scale p's coefficients by.
Tensor falling_counts(int64_t count, const Tensor& p) {
  return cast(count - arange(count, DType::i32, p.device()), real_dtype(p.dtype()));
}

void check_order(std::string_view op, int64_t order) {
  if (order < 0) fail<ArgumentError>(op, "the order must not be negative, but is {}", order);
}

bool is_closed_under_conjugation(const Tensor& points) {
  std::vector<std::pair<double, double>> given, mirrored;
  for (const host::Complex z : points.to_vector<host::Complex>()) {
    if (std::isnan(z.real()) || std::isnan(z.imag())) return false;
    given.emplace_back(z.real(), z.imag());
    mirrored.emplace_back(z.real(), -z.imag());
  }
  std::ranges::sort(given);
  std::ranges::sort(mirrored);
  return given == mirrored;
}

Tensor monic_from_roots(const Tensor& points) {
  const Tensor wide = ops::widened(points);
  Tensor p = ones({1}, wide.dtype(), wide.device());
  for (int64_t i = 0; i < wide.numel(); ++i)
    p = pad(p, {{0, 1}}) - pad(p * select(wide, 0, i), {{1, 0}});
  return cast(p, points.dtype());
}

}  // namespace

Tensor polyval(const Tensor& p, const Tensor& x) {
  ops::check_device("polyval", p, x);
  const DType dtype = promote(p.dtype(), x.dtype()), wide = compute_dtype(dtype);
  const Tensor coefficients = cast(atleast_nd(p, 1), wide), points = cast(x, wide);
  Tensor value = zeros_like(points);
  for (int64_t i = 0; i < coefficients.size(0); ++i) {
    value = multiply_add(value, points, select(coefficients, 0, i));
  }
  return cast(value, dtype);
}

Tensor polyadd(const Tensor& a, const Tensor& b) { return combine_aligned("polyadd", a, b, add); }
Tensor polysub(const Tensor& a, const Tensor& b) {
  return combine_aligned("polysub", a, b, subtract);
}

Tensor polymul(const Tensor& a, const Tensor& b) {
  return convolve(without_leading_zeros(as_vector("polymul", a)),
                  without_leading_zeros(as_vector("polymul", b)));
}

PolynomialDivision polydiv(const Tensor& dividend, const Tensor& divisor) {
  ops::check_device("polydiv", dividend, divisor);
  if (dividend.numel() == 0 || divisor.numel() == 0) {
    fail<ShapeError>("polydiv", "neither polynomial may be empty");
  }
  const DType dtype = inexact_dtype(promote(dividend.dtype(), divisor.dtype()));
  const Tensor by = cast(as_vector("polydiv", divisor), compute_dtype(dtype));
  Tensor rest = cast(as_vector("polydiv", dividend), by.dtype());
  std::vector<Tensor> terms;
  while (rest.numel() >= by.numel()) {
    terms.push_back(slice(rest, 0, 0, 1) / slice(by, 0, 0, 1));
    rest = concat({slice(rest, 0, 1, by.numel()) - terms.back() * slice(by, 0, 1),
                   slice(rest, 0, by.numel())});
  }
  if (terms.empty()) terms.push_back(zeros({1}, by.dtype(), by.device()));
  constexpr double numpy_tolerance = 1e-8;
  return {cast(concat(terms), dtype),
          clone(cast(without_leading_zeros(rest, numpy_tolerance), dtype))};
}

Tensor polyder(const Tensor& p, int64_t order) {
  check_order("polyder", order);
  Tensor result = ops::widened(as_vector("polyder", p));
  for (int64_t i = 0; i < std::min(order, p.numel()); ++i) {
    result = slice(result, 0, 0, -1) * falling_counts(result.numel() - 1, result);
  }
  return is_floating(p.dtype()) ? cast(result, p.dtype()) : result;
}

Tensor polyint(const Tensor& p, int64_t order, const Tensor& constants) {
  check_order("polyint", order);
  ops::check_device("polyint", p, constants);
  const Tensor ends =
      constants.defined() ? as_vector("polyint", constants) : zeros({1}, p.dtype(), p.device());
  if (ends.numel() != 1 && ends.numel() < order) {
    fail<ShapeError>("polyint", "{} integrations need 1 or {} constants, not {}", order, order,
                     ends.numel());
  }
  const DType dtype = inexact_dtype(promote(p.dtype(), ends.dtype()));
  Tensor result = cast(as_vector("polyint", p), compute_dtype(dtype));
  for (int64_t i = 0; i < order; ++i) {
    const int64_t place = ends.numel() == 1 ? 0 : i;
    result = concat({result / falling_counts(result.numel(), result),
                     cast(slice(ends, 0, place, place + 1), result.dtype())});
  }
  return cast(result, dtype);
}

Tensor poly(const Tensor& zeros) {
  if (zeros.rank() == 2) {
    const host::Home home("poly", zeros);
    const Tensor p = monic_from_roots(linalg::eigvals(host::fetch(zeros, home.dtype())));
    return home(is_complex(zeros.dtype()) ? p : real(p));
  }
  const Tensor points = cast(as_vector("poly", zeros), inexact_dtype(zeros.dtype()));
  if (points.numel() == 0) return ones({}, real_dtype(points.dtype()), points.device());
  const Tensor p = monic_from_roots(points);
  const bool is_real =
      is_complex(p.dtype()) && !autograd::is_tracked(p) && is_closed_under_conjugation(points);
  return is_real ? clone(real(p)) : p;
}

Tensor roots(const Tensor& p) {
  const host::Home home("roots", p);
  const Tensor all = host::fetch_finite("roots", as_vector("roots", p), home.dtype());
  const std::vector<host::Complex> values = all.to_vector<host::Complex>();
  const auto is_nonzero = [](host::Complex z) { return z != 0.0; };
  const int64_t first = std::ranges::find_if(values, is_nonzero) - values.begin();
  if (first + 1 >= all.numel()) return home(slice(real(all), 0, 0, 0));
  // Trailing zeros are roots at 0 exactly, but only the companion matrix gives them derivatives.
  const int64_t at_zero =
      autograd::is_tracked(all)
          ? 0
          : std::find_if(values.rbegin(), values.rend(), is_nonzero) - values.rbegin();
  const int64_t degree = all.numel() - 1 - first - at_zero;
  Tensor found = zeros({0}, DType::c128);
  if (degree > 0) {
    const Tensor top = -slice(all, 0, first + 1, first + 1 + degree) / select(all, 0, first);
    found = linalg::eigvals(concat({unsqueeze(top, 0), eye(degree - 1, degree, 0, all.dtype())}));
  }
  const std::vector<double> imaginary = imag(detach(found)).to_vector<double>();
  const bool is_real = !is_complex(all.dtype()) && std::ranges::none_of(imaginary, is_nonzero);
  return home(pad(is_real ? real(found) : found, {{0, at_zero}}));
}

Tensor vander(const Tensor& x, std::optional<int64_t> columns, bool increasing) {
  const int64_t count = columns.value_or(x.numel());
  if (count < 0) fail<ArgumentError>("vander", "the number of columns is {}", count);
  // Each round doubles the powers that are known.
  Tensor factor = unsqueeze(ops::widened(as_vector("vander", x)), 1);
  Tensor powers = ones({x.numel(), std::min<int64_t>(count, 1)}, factor.dtype(), x.device());
  while (powers.size(1) < count) {
    if (powers.size(1) > 1) factor = factor * factor;
    powers = concat({powers, slice(powers, 1, 0, count - powers.size(1)) * factor}, 1);
  }
  if (is_floating(x.dtype())) powers = cast(powers, x.dtype());
  return increasing ? powers : flip(powers, {1});
}

PolyfitResult polyfit(const Tensor& x, const Tensor& y, int64_t degree,
                      const PolyfitOptions& options) {
  constexpr std::string_view op = "polyfit";
  const Tensor& weights = options.weights;
  if (degree < 0) fail<ArgumentError>(op, "the degree must not be negative, but is {}", degree);
  if (x.rank() != 1 || x.numel() == 0 || y.rank() < 1 || y.rank() > 2 || y.size(0) != x.numel() ||
      (weights.defined() && weights.shape() != x.shape())) {
    fail<ShapeError>(
        op, "expected x (n), y (n) or (n, k), and any weights (n), with n > 0; x is {} and y is {}",
        x.shape(), y.shape());
  }
  ops::check_device(op, x, weights);
  const DType dtype = host::Home(op, x, y).dtype();
  Tensor powers = vander(cast(x, dtype), degree + 1);
  Tensor targets = cast(y.rank() == 1 ? unsqueeze(y, 1) : y, dtype);
  if (weights.defined()) {
    const Tensor column = unsqueeze(cast(weights, dtype), 1);
    powers = powers * column;
    targets = targets * column;
  }
  // Columns of one length condition the problem far better. Their squares might overflow.
  const Tensor sizes = abs(detach(powers)), largest = max(sizes, 0);
  const Tensor lengths = where(largest > 0, largest * sqrt(sum(square(sizes / largest), 0)), 1);
  const Tensor scaled = powers / lengths, undo = unsqueeze(lengths, 1);

  // NumPy's n ε would, in single precision, drop real terms from a fit to many points.
  const double rounding =
      std::min(static_cast<double>(x.numel()) * host::result_epsilon(dtype), 1e-5);
  const double rcond = options.rcond.value_or(rounding);
  const linalg::LstsqResult fit = linalg::lstsq(scaled, targets, {.relative = Operand(rcond)});
  const Tensor coefficients = fit.solution / undo;
  PolyfitResult result{y.rank() == 1 ? squeeze(coefficients, 1) : coefficients, fit.residuals,
                       fit.rank, fit.singular_values, rcond};
  if (options.covariance) {
    const Tensor inverse = linalg::pinv(scaled, {.relative = Operand(rcond)}) / undo;
    result.covariance = matmul(inverse, linalg::adjoint(inverse));
  }
  return result;
}

}  // namespace weft
