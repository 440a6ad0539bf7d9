// Iterative solvers of A x = b. They run on b's device, in f32 or wider, and are not
// differentiated.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "weft/sci/linear_operator.h"

namespace weft::sparse {

enum class SolverStatus {
  converged,
  iteration_limit,
  breakdown,   ///< the method can go no further, as on a singular system
  not_finite,  ///< NaN or an infinity came in, or the iteration diverged
};

std::string_view to_string(SolverStatus status);

struct SolverOptions {
  Tensor x0;  ///< the first guess; by default zero
  /// It has converged when ‖b - A x‖ ≤ max(rtol ‖b‖, atol).
  double rtol = 1e-5;
  double atol = 0;
  /// By default 10 n. For gmres and lgmres it counts restart cycles.
  std::optional<int64_t> max_iterations;
  /// Approximates the inverse of A.
  std::optional<LinearOperator> preconditioner;
  /// Gets a copy of x after each iteration, which makes each wait for the GPU.
  std::function<void(const Tensor& x)> callback;
};

struct SolverResult {
  Tensor x;
  SolverStatus status = SolverStatus::iteration_limit;
  int64_t iterations = 0;
  double residual = 0;  ///< ‖b - A x‖, computed from x

  bool converged() const { return status == SolverStatus::converged; }
};

}  // namespace weft::sparse
