// The polar decomposition. Its derivative, unlike the SVD's, exists where singular values repeat.
#include "ops/shared.h"
#include "sci/host.h"
#include "weft/ops/creation.h"
#include "weft/ops/linear.h"
#include "weft/sci/linalg.h"
#include "weft/sci/matrix_functions.h"
#include "weft/sci/spectral.h"

namespace weft::linalg {
namespace {

Tensor hermitian_half_sum(const Tensor& x) { return (x + adjoint(x)) * 0.5; }

// The change in u for a change in a, which has no more columns than rows. u is the gradient of the
// nuclear norm, so this map is its own adjoint.
Tensor polar_factor_change(const Tensor& a, const Tensor& u, const Tensor& change) {
  if (a.numel() == 0) return change;
  const int64_t n = a.size(-1);
  const Tensor p = hermitian_half_sum(matmul(adjoint(u), a)), inside = matmul(adjoint(u), change);
  // The w with p w + w p = c is half the corner of sign [p c; 0 -p].
  const Tensor blocks =
      concat({concat({p, inside - adjoint(inside)}, -1), concat({zeros_like(p), -p}, -1)}, -2);
  Tensor turn = matmul(u, slice(slice(signm(blocks), -2, 0, n), -1, n)) * 0.5;
  if (a.size(-2) == n) return turn;
  return turn + adjoint(solve(p, adjoint(change - matmul(u, inside))));
}

Tensor polar_factor(const Tensor& a) {
  if (a.size(-2) < a.size(-1)) return adjoint(polar_factor(adjoint(a)));
  const SvdResult parts = svd(detach(a), false);
  const Tensor u = matmul(parts.u, parts.vh);
  const auto backward = [](ops::Backward& pass) {
    pass.give(0, polar_factor_change(pass.saved(0), pass.saved(1), pass.gradient()));
  };
  const auto tangent = [&](const ops::Tensors& t) { return polar_factor_change(a, u, t[0]); };
  return ops::record(u, {"polar", {a}, {a, u}, backward, tangent});
}

}  // namespace

PolarResult polar(const Tensor& a, PolarSide side) {
  if (a.rank() < 2) fail<ShapeError>("polar", "expected matrices, but the shape is {}", a.shape());
  const host::Home home("polar", a);
  const Tensor wide = host::fetch_finite("polar", a, home.dtype()), u = polar_factor(wide);
  const Tensor p = side == PolarSide::right ? matmul(adjoint(u), wide) : matmul(wide, adjoint(u));
  return {home(u), home(hermitian_half_sum(p))};
}

}  // namespace weft::linalg
