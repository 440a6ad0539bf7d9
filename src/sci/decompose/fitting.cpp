// Finds the low-rank forms.
#include <algorithm>
#include <cmath>
#include <functional>
#include <random>
#include <string>

#include "ops/shared.h"
#include "weft/ops/complex.h"
#include "weft/ops/creation.h"
#include "weft/ops/einsum.h"
#include "weft/ops/grids.h"
#include "weft/ops/linear.h"
#include "weft/ops/reduce.h"
#include "weft/sci/decomposition.h"
#include "weft/sci/linalg.h"

namespace weft::decomposition {
namespace {

double frobenius_norm(const Tensor& x) { return std::sqrt(sum(square(abs(x))).item<double>()); }

/// The tensor to fit, divided by a power of two near its largest entry so that no square overflows.
struct Target {
  Target(std::string_view op, const Tensor& original) {
    ops::check_not_quantized(op, original.dtype());
    if (original.rank() < 2 || original.numel() == 0) {
      fail<ShapeError>(op, "it needs two axes or more, none of them empty, not {}",
                       original.shape());
    }
    const DType dtype = original.dtype();
    x = cast(detach(original), is_complex(dtype) || dtype == DType::f64 ? dtype : DType::f32);
    const auto largest = max(abs(x)).item<double>();
    if (!std::isfinite(largest)) fail<ArgumentError>(op, "the tensor holds NaN or infinity");
    if (largest > 0)
      scale = std::exp2(
          std::clamp(std::ilogb(largest), is_double() ? -1000 : -120, is_double() ? 1000 : 120));
    x = x / scale;
    norm = frobenius_norm(x);
  }

  bool is_double() const { return real_dtype(x.dtype()) == DType::f64; }
  double error_of(const Tensor& fitted) const {
    return norm > 0 ? frobenius_norm(x - fitted) / norm : 0;
  }

  Tensor x;
  double scale = 1;
  double norm = 0;
};

/// `sweep` improves the fit and returns its error, which starts as `error`.
FitStatus iterate(std::string_view op, const Target& target, const StoppingRule& stopping,
                  double error, const std::function<double()>& sweep) {
  const double tolerance = stopping.tolerance.value_or(target.is_double() ? 1e-10 : 1e-6);
  if (stopping.max_iterations < 1 || !(tolerance >= 0)) {
    fail<ArgumentError>(op, "it needs at least 1 iteration and a tolerance from 0, not {} and {}",
                        stopping.max_iterations, tolerance);
  }
  FitStatus status{.converged = false, .relative_error = error};
  while (!status.converged && status.iterations < stopping.max_iterations) {
    const double previous = std::exchange(status.relative_error, sweep());
    status.converged = std::abs(previous - status.relative_error) <= tolerance;
    ++status.iterations;
  }
  return status;
}

Tensor leading_vectors(const Tensor& x, int mode, int64_t count) {
  const Tensor matrix = unfold(x, mode);
  return contiguous(slice(linalg::svd(matrix, count > matrix.size(1)).u, 1, 0, count));
}

/// x in the factors' bases, along every axis but one.
Tensor projected(Tensor x, const std::vector<Tensor>& factors, int skipped = -1) {
  for (int mode = 0; mode < x.rank(); ++mode) {
    if (mode != skipped) x = mode_dot(x, linalg::adjoint(factors[mode]), mode);
  }
  return x;
}

/// Sets the core that suits the factors, and returns the error.
double fit_core(const Target& target, Tucker& form) {
  form.core = projected(target.x, form.factors);
  return target.error_of(reconstruct(form));
}

Tucker truncated_bases(std::string_view op, const Target& target, const Shape& ranks) {
  const Tensor& x = target.x;
  if (ranks.rank() != x.rank() ||
      std::ranges::any_of(ranks, [](int64_t rank) { return rank < 1; }) ||
      !std::ranges::equal(ranks, x.shape(), std::less_equal())) {
    fail<ArgumentError>(op, "the ranks {} must each lie from 1 to their size in {}", ranks,
                        x.shape());
  }
  Tucker form;
  for (int mode = 0; mode < x.rank(); ++mode)
    form.factors.push_back(leading_vectors(x, mode, ranks[mode]));
  form.status.relative_error = fit_core(target, form);
  return form;
}

class AlternatingLeastSquares {
 public:
  AlternatingLeastSquares(const Target& target, int64_t rank, const CpOptions& options)
      : x_(target.x) {
    std::mt19937_64 bits(options.seed);
    for (int mode = 0; mode < x_.rank(); ++mode) {
      const int64_t size = x_.size(mode);
      const int64_t singular = options.random_start ? 0 : std::min({rank, size, x_.numel() / size});
      std::vector<float> draws(Shape{size, rank - singular}.numel());
      for (float& draw : draws) draw = static_cast<float>(bits() >> 40) * 0x1p-23F - 1;
      Tensor factor = cast(Tensor::from(draws, {size, rank - singular}, x_.device()), x_.dtype());
      if (singular > 0) factor = concat({leading_vectors(x_, mode, singular), factor}, 1);
      form_.factors.emplace_back();
      grams_.emplace_back();
      set_factor(mode, factor);
    }
    form_.weights = zeros_like(form_.weights);
    const double epsilon = target.is_double() ? 0x1p-52 : 0x1p-23;
    damping_ = 16 * epsilon * static_cast<double>(rank);
    ridge_ = eye(rank, x_.dtype(), x_.device()) * damping_;
  }

  const Cp& form() const { return form_; }

  /// Solves for one factor. A slight pull towards its last value keeps the system regular where
  /// components coincide, and moves no fixed point.
  void update(int mode) {
    const std::string axes = std::string("abcdefgh").substr(0, x_.rank());
    std::string equation = axes;
    std::vector<Tensor> operands = {x_};
    Tensor gram;
    for (int other = 0; other < x_.rank(); ++other) {
      if (other == mode) continue;
      equation += {',', axes[other], 'r'};
      operands.push_back(conj(form_.factors[other]));
      gram = gram.defined() ? gram * grams_[other] : grams_[other];
    }
    equation += {'-', '>', axes[mode], 'r'};
    const Tensor right =
        multiply_add(form_.factors[mode], form_.weights * damping_, einsum(equation, operands));
    set_factor(mode, transpose(linalg::solve_ex(gram + ridge_, transpose(right)).value));
  }

 private:
  void set_factor(int mode, const Tensor& scaled) {
    form_.weights = sqrt(sum(square(abs(scaled)), 0));
    const Tensor factor = scaled / where(form_.weights == 0, 1, form_.weights);
    form_.factors[mode] = factor;
    grams_[mode] = matmul(linalg::adjoint(factor), factor);
  }

  Tensor x_;
  Cp form_;
  std::vector<Tensor> grams_;
  double damping_ = 0;
  Tensor ridge_;
};

/// How many singular values leave a tail whose squares sum to at most `allowed`.
int64_t rank_within(const Tensor& singular_values, double allowed) {
  std::vector<double> values = singular_values.to_vector<double>();
  while (values.size() > 1 && (allowed -= values.back() * values.back()) >= 0) values.pop_back();
  return std::ssize(values);
}

}  // namespace

Tucker hosvd(const Tensor& x, const Shape& ranks) {
  const Target target("hosvd", x);
  Tucker form = truncated_bases("hosvd", target, ranks);
  form.core = form.core * target.scale;
  return form;
}

Tucker tucker(const Tensor& x, const Shape& ranks, const StoppingRule& stopping) {
  const Target target("tucker", x);
  Tucker form = truncated_bases("tucker", target, ranks);
  form.status = iterate("tucker", target, stopping, form.status.relative_error, [&] {
    for (int mode = 0; mode < x.rank(); ++mode) {
      form.factors[mode] =
          leading_vectors(projected(target.x, form.factors, mode), mode, ranks[mode]);
    }
    return fit_core(target, form);
  });
  form.core = form.core * target.scale;
  return form;
}

Cp cp(const Tensor& x, int64_t rank, const CpOptions& options) {
  constexpr int64_t most_components = 1 << 16;
  if (rank < 1 || rank > most_components) {
    fail<ArgumentError>("cp", "the rank must lie from 1 to {}, but is {}", most_components, rank);
  }
  const Target target("cp", x);
  AlternatingLeastSquares solver(target, rank, options);
  const FitStatus status = iterate("cp", target, options.stopping, HUGE_VAL, [&] {
    for (int mode = 0; mode < x.rank(); ++mode) solver.update(mode);
    return target.error_of(reconstruct(solver.form()));
  });
  return {solver.form().weights * target.scale, solver.form().factors, status};
}

TensorTrain tensor_train(const Tensor& x, const TrainOptions& options) {
  const Target target("tensor_train", x);
  const auto& [max_ranks, tolerance] = options;
  const int cuts = x.rank() - 1;
  if ((max_ranks.rank() != 0 && max_ranks.rank() != cuts) ||
      std::ranges::any_of(max_ranks, [](int64_t rank) { return rank < 1; })) {
    fail<ArgumentError>("tensor_train", "{} needs {} ranks from 1, not {}", x.shape(), cuts,
                        max_ranks);
  }
  if (!(tolerance >= 0))
    fail<ArgumentError>("tensor_train", "the tolerance {} is not 0 or more", tolerance);
  // The errors of the cuts are orthogonal, so their squares add.
  const double allowed = std::pow(tolerance * target.norm, 2) / cuts;
  TensorTrain cores;
  Tensor rest = target.x;
  int64_t rank = 1;
  for (int cut = 0; cut < cuts; ++cut) {
    const auto [u, s, vh] = linalg::svd(reshape(rest, {rank * x.size(cut), -1}), false);
    int64_t kept = tolerance > 0 ? rank_within(s, allowed) : s.numel();
    if (max_ranks.rank() > 0) kept = std::min(kept, max_ranks[cut]);
    cores.push_back(reshape(contiguous(slice(u, 1, 0, kept)), {rank, x.size(cut), kept}));
    rest = unsqueeze(slice(s, 0, 0, kept), 1) * slice(vh, 0, 0, kept);
    rank = kept;
  }
  cores.push_back(unsqueeze(rest * target.scale, 2));
  return cores;
}

}  // namespace weft::decomposition
