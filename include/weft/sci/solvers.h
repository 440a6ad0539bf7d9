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
  stagnated,   ///< the residual stopped falling, as it does where the dtype's precision ends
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

/// Conjugate gradients. A and the preconditioner are Hermitian and positive definite.
SolverResult cg(const LinearOperator& a, const Tensor& b, const SolverOptions& options = {});
/// Solves (A - shift I) x = b for a Hermitian A. The preconditioner is positive definite too.
SolverResult minres(const LinearOperator& a, const Tensor& b, const SolverOptions& options = {},
                    double shift = 0);
SolverResult bicgstab(const LinearOperator& a, const Tensor& b, const SolverOptions& options = {});
SolverResult cgs(const LinearOperator& a, const Tensor& b, const SolverOptions& options = {});
/// Every operator needs its adjoint. The options' preconditioner is the left one.
SolverResult qmr(const LinearOperator& a, const Tensor& b, const SolverOptions& options = {},
                 const std::optional<LinearOperator>& right_preconditioner = {});

struct GmresOptions {
  int64_t restart = 20;  ///< the steps of a cycle
  /// How many of the latest cycles' corrections join each cycle's space. Above 0 it is LGMRES.
  int64_t augment = 0;
  /// Gets the estimate of ‖b - A x‖ / ‖b‖ after each step.
  std::function<void(double)> on_residual;
};

/// Preconditioned on the right, by an operator that may vary. An iteration is a whole cycle.
SolverResult gmres(const LinearOperator& a, const Tensor& b, const SolverOptions& options = {},
                   const GmresOptions& cycle = {});
/// gmres with cycles of 30 steps and 3 corrections.
SolverResult lgmres(const LinearOperator& a, const Tensor& b, const SolverOptions& options = {});

/// Repeats x += weight (b - A x) / diagonal. If the diagonal is undefined, the preconditioner
/// stands for the division.
SolverResult jacobi(const LinearOperator& a, const Tensor& diagonal, const Tensor& b,
                    const SolverOptions& options = {}, double weight = 1);

}  // namespace weft::sparse
