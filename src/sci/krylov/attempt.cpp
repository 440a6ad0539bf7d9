#include "sci/krylov/attempt.h"

#include <algorithm>
#include <cmath>

#include "ops/checks.h"
#include "weft/autograd.h"

namespace weft::sparse {

std::string_view to_string(SolverStatus status) {
  constexpr std::string_view names[] = {"converged", "iteration limit", "breakdown", "not finite",
                                        "stagnated"};
  return names[static_cast<int>(status)];
}

namespace krylov {
namespace {

double length_on_host(const Tensor& x) {
  if (x.numel() == 0) return 0;
  const Tensor scale = scale_of(x);
  const std::vector<double> factors = stack({scale, length_of(x / scale)}).to_vector<double>();
  return factors[0] * factors[1];
}

/// b and the first guess, in one working dtype.
std::pair<Tensor, Tensor> checked_system(std::string_view op, const LinearOperator& a,
                                         const Tensor& b, const SolverOptions& options) {
  const int64_t n = a.shape()[0];
  check_order(op, "A", a, n);
  if (!(options.rtol >= 0 && options.atol >= 0) || options.max_iterations.value_or(0) < 0) {
    fail<ArgumentError>(op, "the tolerances and the iteration limit must not be negative");
  }
  const Tensor right_side = checked_vector(op, "b", b, n);
  const Tensor guess =
      options.x0.defined() ? checked_vector(op, "x0", options.x0, n) : zeros_like(right_side);
  ops::check_device(op, right_side, guess);
  DType dtype = promote(right_side.dtype(), guess.dtype());
  if (options.preconditioner) {
    check_order(op, "the preconditioner", *options.preconditioner, n);
    if (is_complex(options.preconditioner->dtype())) dtype = promote(dtype, DType::c64);
  }
  const Tensor wide = in_working_dtype(a, cast(right_side, dtype));
  return {wide, clone(cast(guess, wide.dtype()))};
}

}  // namespace

SolverResult solve_by_attempts(std::string_view op, const LinearOperator& a, const Tensor& b,
                               const SolverOptions& options,
                               const std::function<Outcome(const Attempt&)>& method) {
  const NoGrad untracked;
  const auto [right_side, guess] = checked_system(op, a, b, options);
  const double b_length = length_on_host(right_side);
  if (b_length == 0) return {zeros_like(guess), SolverStatus::converged};
  const double tolerance = std::max(options.rtol * b_length, options.atol);
  const int64_t limit = options.max_iterations.value_or(10 * guess.numel());

  Tensor residual = right_side - product_like(a, guess);
  SolverResult result{.x = guess, .residual = length_on_host(residual)};
  const auto end_as = [&](SolverStatus status) {
    result.status = status;
    return result;
  };
  if (!std::isfinite(result.residual)) return end_as(SolverStatus::not_finite);
  double aim = tolerance;
  while (result.residual > tolerance) {
    if (result.iterations >= limit) return end_as(SolverStatus::iteration_limit);
    const double before = result.residual;
    const auto corrected = [&](const Tensor& d) { return multiply_add(d, before, result.x); };
    Attempt attempt{.a = a,
                    .options = options,
                    .residual = residual / before,
                    .target = std::max(aim / before, precision_of(guess.dtype())),
                    .relative = before / b_length,
                    .max_iterations = limit - result.iterations};
    if (options.callback) attempt.report = [&](const Tensor& d) { options.callback(corrected(d)); };
    const auto [correction, iterations, ending] = method(attempt);
    result.iterations += iterations;

    const Tensor x = corrected(correction);
    residual = right_side - product_like(a, x);
    const double after = length_on_host(residual);
    if (!std::isfinite(after)) return end_as(SolverStatus::not_finite);
    const bool exhausted = ending == Ending::out_of_steps && result.iterations >= limit;
    if (after < before || exhausted) {
      result.x = x;
      result.residual = after;
    }
    if (after <= tolerance || exhausted) continue;
    if (ending == Ending::broke_down && after > 0.9 * before)
      return end_as(SolverStatus::breakdown);
    if (after >= before) return end_as(SolverStatus::stagnated);
    // The method's own residual was too hopeful, so the next attempt aims lower.
    if (ending == Ending::target_met) aim = tolerance / 2;
  }
  return end_as(SolverStatus::converged);
}

Recurrence::Recurrence(const Attempt& attempt)
    : attempt_(attempt),
      correction_(zeros_like(attempt.residual)),
      running_(ones({}, DType::boolean, correction_.device())),
      squared_residual_(number(1)) {}

Tensor Recurrence::number(double value) const {
  return full({}, value, real_dtype(correction_.dtype()), correction_.device());
}

Tensor Recurrence::ratio(const Operand& numerator, const Tensor& denominator) {
  const Tensor quotient = numerator / denominator;
  require(isfinite(quotient));
  return where(running_, quotient, 0);
}

void Recurrence::require(const Tensor& condition) { running_ = minimum(running_, condition); }

void Recurrence::advance(const Operand& factor, const Tensor& direction) {
  correction_ = multiply_add(factor, direction, correction_);
}

void Recurrence::observe(const Tensor& residual) {
  squared_residual_ = where(running_, squared_length(residual), squared_residual_);
  require(squared_residual_ > attempt_.target * attempt_.target);
}

Outcome Recurrence::iterate(const std::function<void()>& step) {
  const int64_t batch = correction_.device().is_cpu() || attempt_.report ? 1 : steps_between_reads;
  int64_t done = 0;
  while (done < attempt_.max_iterations) {
    Tensor taken = number(0);
    for (int64_t i = 0; i < std::min(batch, attempt_.max_iterations - done); ++i) {
      taken = taken + running_;
      step();
    }
    const Tensor met = squared_residual_ <= attempt_.target * attempt_.target;
    const std::vector<double> state = stack({taken, running_, met}).to_vector<double>();
    done += static_cast<int64_t>(state[0]);
    if (attempt_.report) attempt_.report(correction_);
    if (state[1] == 0) {
      return {correction_, done, state[2] != 0 ? Ending::target_met : Ending::broke_down};
    }
  }
  return {correction_, done, Ending::out_of_steps};
}

}  // namespace krylov
}  // namespace weft::sparse
