// Rank, the pseudo-inverse and least squares, all from singular values.
#include "sci/linalg/derivative.h"

namespace weft::linalg {

using namespace dense;

namespace {

/// A tolerance beside the singular values s (…, k).
Operand as_limit(const Operand& tolerance, const Tensor& s) {
  if (!tolerance.tensor.defined()) return tolerance;
  return unsqueeze(to(cast(detach(tolerance.tensor), s.dtype()), s.device()), -1);
}

/// Booleans that mark a's singular values above the tolerance.
Tensor significant(const Tensor& a, const Tensor& s, const RankTolerance& tolerance) {
  const auto longer = static_cast<double>(std::max(a.size(-2), a.size(-1)));
  const Operand relative =
      tolerance.relative.value_or(tolerance.absolute ? 0 : longer * epsilon_of(s.dtype()));
  return s > maximum(slice(s, -1, 0, 1) * as_limit(relative, s),
                     as_limit(tolerance.absolute.value_or(0), s));
}

/// a⁺ = scaled_v uh.
struct PseudoInverse {
  Tensor scaled_v, uh, s, kept;
};

PseudoInverse pseudo_inverse_of(const Tensor& a, const RankTolerance& tolerance) {
  const auto [u, s, vh] = svd(detach(a), false);
  const Tensor kept = significant(a, s, tolerance);
  const Tensor weights = reciprocal_or_zero(where(kept, s, 0));
  return {adjoint(vh) * unsqueeze(weights, -2), adjoint(u), s, kept};
}

/// At constant rank. The products are grouped so that none is square in a's longer side.
Tensor tall_pinv_tangent(const Tensor& a, const Tensor& p, const Tensor& da) {
  const Tensor dah = adjoint(da);
  const Tensor left = matmul(matmul(p, adjoint(p)), dah - matmul(matmul(dah, a), p));
  const Tensor right = matmul(dah, adjoint(p));
  return left + matmul(right - matmul(matmul(p, a), right) - matmul(p, da), p);
}

Tensors pinv_tangent(const Evaluation& at, const Tensor& da) {
  const Tensor& p = at.results[0];
  if (at.a.size(-2) >= at.a.size(-1)) return {tall_pinv_tangent(at.a, p, da)};
  return {transpose(tall_pinv_tangent(transpose(at.a), transpose(p), transpose(da)))};
}

Tensor tracked_pinv(const Tensor& a, const PseudoInverse& parts) {
  return with_derivative("pinv", {a, {matmul(parts.scaled_v, parts.uh)}}, pinv_tangent)[0];
}

}  // namespace

Tensor matrix_rank(const Tensor& a, const RankTolerance& tolerance) {
  const Tensor matrices = detach(as_matrices("matrix_rank", a));
  return sum(significant(matrices, svdvals(matrices), tolerance), -1);
}

Tensor pinv(const Tensor& a, const RankTolerance& tolerance) {
  const Tensor matrices = as_matrices("pinv", a);
  return tracked_pinv(matrices, pseudo_inverse_of(matrices, tolerance));
}

LstsqResult lstsq(const Tensor& a, const Tensor& b, const RankTolerance& tolerance) {
  const System system = as_system("lstsq", as_matrices("lstsq", a), b);
  const PseudoInverse parts = pseudo_inverse_of(system.a, tolerance);
  // Forming a⁺ would cost an ill-conditioned system its small residual.
  Tensor x = matmul(parts.scaled_v, matmul(parts.uh, system.b));
  if (autograd::is_tracked(system.a)) {
    const Tensor p = tracked_pinv(system.a, parts);
    x = x + matmul(p - detach(p), system.b);  // adds a's derivatives, and nothing to the value
  }
  const Tensor misfit = matmul(system.a, x) - system.b;
  return {system.shaped(x), sum(real(misfit * conj(misfit)), -2), sum(parts.kept, -1), parts.s};
}

}  // namespace weft::linalg
