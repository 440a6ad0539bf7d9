// CG and MINRES.
#include <utility>

#include "sci/krylov/attempt.h"

namespace weft::sparse {
namespace krylov {
namespace {

Outcome attempt_cg(const Attempt& attempt) {
  Recurrence run(attempt);
  Tensor r = attempt.residual, p = zeros_like(r);
  Tensor last_rho = run.number(1);
  return run.iterate([&] {
    const Tensor z = attempt.precondition(r);
    const Tensor rho = real(inner_product(r, z));
    p = multiply_add(run.ratio(rho, last_rho), p, z);
    const Tensor ap = attempt.times(p);
    const Tensor alpha = run.ratio(rho, real(inner_product(p, ap)));
    run.advance(alpha, p);
    r = multiply_add(-alpha, ap, r);
    run.observe(r);
    last_rho = rho;
  });
}

// Lanczos, with one reflection (c, s) a step that keeps its tridiagonal matrix triangular. The
// residual is carried along as a vector, because phi measures it in the preconditioner's norm.
Outcome attempt_minres(const Attempt& attempt) {
  Recurrence run(attempt);
  const double negligible = 10 * precision_of(attempt.residual.dtype());
  Tensor r = attempt.residual;
  Tensor u = r, last_u = zeros_like(r), z = attempt.precondition(u);  // Lanczos vectors, unscaled
  Tensor w = last_u, last_w = last_u;                                 // search directions
  Tensor beta = sqrt(real(inner_product(u, z))), last_beta = run.number(1), phi = beta;
  Tensor c = run.number(-1), s = run.number(0), next_above = s, next_two_above = s, a_norm = s;
  return run.iterate([&] {
    const Tensor over_beta = run.ratio(1, beta);
    const Tensor v = z * over_beta;
    const Tensor av = multiply_add(run.ratio(-beta, last_beta), last_u, attempt.times(v));
    const Tensor alpha = real(inner_product(v, av));
    last_u = std::exchange(u, multiply_add(-alpha * over_beta, u, av));
    z = attempt.precondition(u);
    last_beta = std::exchange(beta, sqrt(real(inner_product(u, z))));

    const Tensor above = multiply_add(c, next_above, s * alpha);
    const Tensor pivot = s * next_above - c * alpha;
    const Tensor two_above = std::exchange(next_two_above, s * beta);
    next_above = -c * beta;
    // Once A r vanishes, x is a least-squares solution of a singular system.
    a_norm = maximum(a_norm, hypot(alpha, beta));
    run.require(hypot(pivot, next_above) > a_norm * negligible);
    const Tensor over_gamma = run.ratio(1, hypot(pivot, beta));
    c = pivot * over_gamma;
    s = beta * over_gamma;

    const Tensor distance = c * phi;
    phi = s * phi;
    last_w =
        std::exchange(w, multiply_add(-two_above, last_w, multiply_add(-above, w, v)) * over_gamma);
    run.advance(distance, w);
    r = multiply_add(-distance * over_gamma, u, square(s) * r);
    run.observe(r);
  });
}

}  // namespace
}  // namespace krylov

SolverResult cg(const LinearOperator& a, const Tensor& b, const SolverOptions& options) {
  return krylov::solve_by_attempts("cg", a, b, options, krylov::attempt_cg);
}

SolverResult minres(const LinearOperator& a, const Tensor& b, const SolverOptions& options,
                    double shift) {
  const LinearOperator shifted(a.shape(), a.dtype(),
                               [&](const Tensor& x) { return multiply_add(x, -shift, a(x)); });
  return krylov::solve_by_attempts("minres", shift == 0 ? a : shifted, b, options,
                                   krylov::attempt_minres);
}

}  // namespace weft::sparse
