#include "sci/linalg/derivative.h"

namespace weft::linalg {

using namespace dense;

namespace {

Tensors qr_tangent(const Evaluation& at, const Tensor& da) {
  const int64_t k = shorter_side(at.a);
  const Tensor q = slice(at.results[0], -1, 0, k);
  const Tensor r = slice(at.results[1], -2, 0, k);
  const Tensor x = divide_by_upper(slice(da, -1, 0, k), slice(r, -1, 0, k));
  const Tensor c = matmul(adjoint(q), x);
  const Tensor growth = adjoint(lower_half(c + adjoint(c)));  // dr r⁻¹
  const Tensor dq = x - matmul(q, growth);
  if (at.a.size(-1) > k) return {dq, triu(matmul(adjoint(q), da - matmul(dq, r)))};
  return {complete_tangent(q, dq, slice(at.results[0], -1, k)),
          pad(matmul(growth, r), {{0, at.results[1].size(-2) - k}, {0, 0}})};
}

}  // namespace

QrResult qr(const Tensor& a, QrMode mode) {
  const Tensor matrices = as_matrices("qr", a);
  const int64_t m = a.size(-2);
  const int64_t inner = mode == QrMode::complete ? m : shorter_side(a);
  const bool needs_q = mode != QrMode::r || autograd::is_tracked(matrices);
  const Tensor work = column_major_copy(matrices);
  const Tensor q = needs_q ? column_major(work, m, inner) : Tensor();
  if (work.numel() > 0) {
    sci::run_kernel(a.device(), QrKernel{stacked(work), stacked(q)});
  } else if (needs_q) {
    view::copy(identity_like(q, m, inner), q);
  }
  const Tensors results =
      with_derivative("qr", {matrices, {q, triu(slice(work, -2, 0, inner))}}, qr_tangent);
  return {mode == QrMode::r ? Tensor() : results[0], results[1]};
}

}  // namespace weft::linalg
