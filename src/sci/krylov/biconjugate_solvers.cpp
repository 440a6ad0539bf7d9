// BiCGSTAB, CGS and QMR: short recurrences for any square matrix.
#include <utility>

#include "sci/krylov/attempt.h"

namespace weft::sparse {
namespace krylov {
namespace {

Outcome attempt_bicgstab(const Attempt& attempt) {
  Recurrence run(attempt);
  const Tensor& shadow = attempt.residual;
  Tensor r = shadow, p = zeros_like(r), ap = p;
  Tensor last_rho = run.number(1), alpha = last_rho, omega = last_rho;
  return run.iterate([&] {
    const Tensor rho = inner_product(shadow, r);
    const Tensor beta = run.ratio(rho, last_rho) * run.ratio(alpha, omega);
    p = multiply_add(beta, multiply_add(-omega, ap, p), r);
    const Tensor direction = attempt.precondition(p);
    ap = attempt.times(direction);
    alpha = run.ratio(rho, inner_product(shadow, ap));
    run.advance(alpha, direction);
    r = multiply_add(-alpha, ap, r);
    run.observe(r);

    const Tensor smoothing = attempt.precondition(r);
    const Tensor t = attempt.times(smoothing);
    omega = run.ratio(inner_product(t, r), squared_length(t));
    run.advance(omega, smoothing);
    r = multiply_add(-omega, t, r);
    run.observe(r);
    last_rho = rho;
  });
}

Outcome attempt_cgs(const Attempt& attempt) {
  Recurrence run(attempt);
  const Tensor& shadow = attempt.residual;
  Tensor r = shadow, p = zeros_like(r), q = p;
  Tensor last_rho = run.number(1);
  return run.iterate([&] {
    const Tensor rho = inner_product(shadow, r);
    const Tensor beta = run.ratio(rho, last_rho);
    const Tensor u = multiply_add(beta, q, r);
    p = multiply_add(beta, multiply_add(beta, p, q), u);
    const Tensor ap = attempt.times(attempt.precondition(p));
    const Tensor alpha = run.ratio(rho, inner_product(shadow, ap));
    q = multiply_add(-alpha, ap, u);
    const Tensor direction = attempt.precondition(u + q);
    run.advance(alpha, direction);
    r = multiply_add(-alpha, attempt.times(direction), r);
    run.observe(r);
    last_rho = rho;
  });
}

/// One side of two-sided Lanczos: the matrix and its preconditioners, or their adjoints.
class LanczosSide {
 public:
  LanczosSide(LinearOperator a, std::optional<LinearOperator> first,
              std::optional<LinearOperator> second, const Tensor& start)
      : a_(std::move(a)),
        first_(std::move(first)),
        second_(std::move(second)),
        direction_(zeros_like(start)) {
    set_vector(start);
  }

  const Tensor& length() const { return length_; }
  const Tensor& direction() const { return direction_; }

  /// Returns the preconditioned vector, now of length 1.
  Tensor normalize(Recurrence& run) {
    const Tensor factor = run.ratio(1, length_);
    vector_ = vector_ * factor;
    return preconditioned_ = first_ ? preconditioned_ * factor : vector_;
  }
  /// Returns the product with the new direction.
  Tensor turn(const Tensor& overlap) {
    direction_ = multiply_add(-overlap, direction_, product_like(second_, preconditioned_));
    return product_like(a_, direction_);
  }
  void step(const Tensor& product, const Tensor& beta) {
    set_vector(multiply_add(-beta, vector_, product));
  }

 private:
  void set_vector(const Tensor& vector) {
    vector_ = vector;
    preconditioned_ = product_like(first_, vector);
    length_ = length_of(preconditioned_);
  }

  LinearOperator a_;
  std::optional<LinearOperator> first_, second_;
  Tensor direction_, vector_, preconditioned_, length_;
};

// Freund and Nachtigal's coupled two-term form, without look-ahead.
Outcome attempt_qmr(const Attempt& attempt, const std::optional<LinearOperator>& right) {
  const auto adjoint_of = [](const std::optional<LinearOperator>& m) {
    return m ? std::optional(m->adjoint()) : std::nullopt;
  };
  const std::optional<LinearOperator>& left = attempt.options.preconditioner;
  Tensor r = attempt.residual, d = zeros_like(r), ad = d;
  LanczosSide primal(attempt.a, left, right, r);
  LanczosSide dual(attempt.a.adjoint(), adjoint_of(right), adjoint_of(left), r);
  Recurrence run(attempt);
  Tensor epsilon = run.number(1), cosine_squared = epsilon, tangent_squared = run.number(0);
  Tensor eta = run.number(-1);
  return run.iterate([&] {
    const Tensor rho = primal.length(), xi = dual.length();
    const Tensor y = primal.normalize(run);
    const Tensor delta = inner_product(dual.normalize(run), y);
    const Tensor overlap = run.ratio(delta, epsilon);
    const Tensor ap = primal.turn(xi * overlap);
    const Tensor dual_product = dual.turn(conj(rho * overlap));
    epsilon = inner_product(dual.direction(), ap);
    const Tensor beta = run.ratio(epsilon, delta);
    primal.step(ap, beta);
    dual.step(dual_product, conj(beta));

    const Tensor tangent = run.ratio(primal.length(), sqrt(cosine_squared) * abs(beta));
    const Tensor secant_squared = multiply_add(tangent, tangent, 1);
    eta = run.ratio(-eta * rho, beta * cosine_squared * secant_squared);
    const Tensor kept = run.ratio(std::exchange(tangent_squared, square(tangent)), secant_squared);
    cosine_squared = 1 / secant_squared;
    d = multiply_add(eta, primal.direction(), kept * d);
    ad = multiply_add(eta, ap, kept * ad);
    run.advance(1, d);
    r = r - ad;
    run.observe(r);
  });
}

}  // namespace
}  // namespace krylov

SolverResult bicgstab(const LinearOperator& a, const Tensor& b, const SolverOptions& options) {
  return krylov::solve_by_attempts("bicgstab", a, b, options, krylov::attempt_bicgstab);
}

SolverResult cgs(const LinearOperator& a, const Tensor& b, const SolverOptions& options) {
  return krylov::solve_by_attempts("cgs", a, b, options, krylov::attempt_cgs);
}

SolverResult qmr(const LinearOperator& a, const Tensor& b, const SolverOptions& options,
                 const std::optional<LinearOperator>& right_preconditioner) {
  return krylov::solve_by_attempts("qmr", a, b, options, [&](const krylov::Attempt& attempt) {
    return krylov::attempt_qmr(attempt, right_preconditioner);
  });
}

}  // namespace weft::sparse
