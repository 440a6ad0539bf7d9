// Hermitian eigenproblems and singular values.
#include "sci/linalg/derivative.h"

namespace weft::linalg {

using namespace dense;

namespace {

/// 1 / (values[j] - values[i]) at (i, j). Equal values do not turn their vectors.
Tensor inverse_gaps(const Tensor& values) {
  return reciprocal_or_zero(unsqueeze(values, -2) - unsqueeze(values, -1));
}

Tensors eigh_tangent(const Evaluation& at, const Tensor& da) {
  const Tensor& v = at.results[1];
  const Tensor c = matmul(adjoint(v), matmul(hermitian_part(da), v));
  return {real(diagonal(c)), matmul(v, c * inverse_gaps(at.results[0]))};
}

/// For a matrix with at least as many rows as columns.
Tensors svd_tangent(const Evaluation& at, const Tensor& da) {
  const Tensor& s = at.results[0];
  const Tensor u = slice(at.results[1], -1, 0, s.size(-1));
  const Tensor v = adjoint(at.results[2]);
  const Tensor moved = matmul(da, v);
  const Tensor c = matmul(adjoint(u), moved);
  const Tensor symmetric = hermitian_part(c);
  const Tensor together = symmetric * inverse_gaps(s);
  const Tensor apart = (c - symmetric) * reciprocal_or_zero(unsqueeze(s, -2) + unsqueeze(s, -1));
  Tensor du = matmul(u, together + apart);
  if (u.size(-2) > u.size(-1)) {
    du = du + (moved - matmul(u, c)) * unsqueeze(reciprocal_or_zero(s), -2);
  }
  return {real(diagonal(c)), complete_tangent(u, du, slice(at.results[1], -1, s.size(-1))),
          adjoint(matmul(v, together - apart))};
}

Tensor empty_spectrum(const Tensor& a) {
  return Tensor::empty(batch_and(a, {a.size(-1)}), real_dtype(a.dtype()), a.device());
}

/// Runs a kernel whose last field is `unconverged`, and throws if any matrix is.
template <class Kernel>
void iterate(std::string_view op, const Tensor& a, Kernel kernel) {
  check_finite_matrices(op, a);
  const Tensor unconverged = Tensor::empty(batch_and(a), DType::i32, a.device());
  kernel.unconverged = stacked(unconverged, 0);
  sci::run_kernel(a.device(), kernel);
  check_status(op, unconverged, Failure::unconverged);
}

EighResult decompose_hermitian(std::string_view op, const Tensor& a, Triangle triangle,
                               bool with_vectors) {
  const Tensor square = as_square_matrices(op, a);
  const Tensor read = triangle == Triangle::lower ? detach(square) : adjoint(detach(square));
  const Tensor work = column_major_copy(tril(read));
  const Tensor values = empty_spectrum(work);
  const Tensor vectors = with_vectors || autograd::is_tracked(square)
                             ? column_major(work, a.size(-1), a.size(-1))
                             : Tensor();
  if (work.numel() > 0) {
    iterate(op, work, EighKernel{stacked(work), stacked(values, 1), stacked(vectors)});
  }
  const Tensors results = with_derivative(op, {square, {values, vectors}}, eigh_tangent);
  return {results[0], results[1]};
}

enum class SingularVectors : uint8_t { none, reduced, full };

SvdResult decompose_general(std::string_view op, const Tensor& a, SingularVectors wanted) {
  const Tensor matrices = as_matrices(op, a);
  const int64_t m = a.size(-2);
  const int64_t n = a.size(-1);
  if (m < n) {
    const SvdResult turned = decompose_general(op, transpose(matrices), wanted);
    if (wanted == SingularVectors::none) return {.s = turned.s};
    return {transpose(turned.vh), turned.s, transpose(turned.u)};
  }
  const Tensor work = column_major_copy(matrices);
  const Tensor s = empty_spectrum(work);
  Tensor u;
  Tensor vh;
  if (wanted != SingularVectors::none || autograd::is_tracked(matrices)) {
    u = column_major(work, m, wanted == SingularVectors::full ? m : n);
    vh = column_major(work, n, n);
  }
  if (work.numel() > 0) {
    iterate(op, work, SvdKernel{stacked(work), stacked(s, 1), stacked(u), stacked(vh)});
  } else if (u.defined()) {
    view::copy(identity_like(u, m, u.size(-1)), u);
  }
  const Tensors results = with_derivative(op, {matrices, {s, u, vh}}, svd_tangent);
  return {results[1], results[0], results[2]};
}

}  // namespace

EighResult eigh(const Tensor& a, Triangle triangle) {
  return decompose_hermitian("eigh", a, triangle, true);
}

Tensor eigvalsh(const Tensor& a, Triangle triangle) {
  return decompose_hermitian("eigvalsh", a, triangle, false).values;
}

SvdResult svd(const Tensor& a, bool full_matrices) {
  return decompose_general("svd", a,
                           full_matrices ? SingularVectors::full : SingularVectors::reduced);
}

Tensor svdvals(const Tensor& a) { return decompose_general("svd", a, SingularVectors::none).s; }

}  // namespace weft::linalg
