// How every solver runs. It makes attempts at A d = r, where r is the true residual scaled to
// length 1, and adds each d to x. So a method always starts from zero and never meets extreme
// magnitudes, and one whose own residual has drifted, or that has broken down, starts afresh.
#pragma once

#include "sci/krylov/vectors.h"
#include "weft/sci/solvers.h"

namespace weft::sparse::krylov {

/// How many steps a GPU takes between reads by the host.
constexpr int64_t steps_between_reads = 8;

struct Attempt {
  const LinearOperator& a;
  const SolverOptions& options;
  Tensor residual;
  double target;    ///< the length that the residual should fall to
  double relative;  ///< the true residual's length over b's
  int64_t max_iterations;
  std::function<void(const Tensor& correction)> report;  ///< empty without a callback

  Tensor times(const Tensor& x) const { return product_like(a, x); }
  Tensor precondition(const Tensor& x) const { return product_like(options.preconditioner, x); }
};

enum class Ending { target_met, broke_down, out_of_steps };

struct Outcome {
  Tensor correction;
  int64_t iterations;
  Ending ending;
};

SolverResult solve_by_attempts(std::string_view op, const LinearOperator& a, const Tensor& b,
                               const SolverOptions& options,
                               const std::function<Outcome(const Attempt&)>& method);

/// Runs a short recurrence without the host watching each step. Once it meets its target or breaks
/// down, every ratio is zero, so the steps that are already queued change nothing.
class Recurrence {
 public:
  explicit Recurrence(const Attempt& attempt);

  /// A real scalar on the device.
  Tensor number(double value) const;
  /// Breaks down unless the quotient is finite.
  Tensor ratio(const Operand& numerator, const Tensor& denominator);
  /// Breaks down unless the condition holds.
  void require(const Tensor& condition);
  /// Adds factor · direction to the correction.
  void advance(const Operand& factor, const Tensor& direction);
  /// Stops if the correction's residual meets the target.
  void observe(const Tensor& residual);

  Outcome iterate(const std::function<void()>& step);

 private:
  const Attempt& attempt_;
  Tensor correction_;
  Tensor running_;
  Tensor squared_residual_;
};

}  // namespace weft::sparse::krylov
