// Eigenvalues and eigenvectors of general matrices, and their derivatives.
#include <vector>

#include "ops/shared.h"
#include "sci/spectral/operands.h"
#include "weft/ops/complex.h"
#include "weft/ops/creation.h"
#include "weft/ops/diagonals.h"
#include "weft/ops/linear.h"
#include "weft/ops/reduce.h"
#include "weft/sci/linalg.h"
#include "weft/sci/spectral.h"

namespace weft::linalg {
namespace {

using host::Complex;

// One problem. `b` and either side's vectors may be null.
template <class T>
struct EigProblem {
  lapack_int n;
  T *a, *b;
  Complex *values, *left, *right;

  static char job(const Complex* vectors) { return vectors != nullptr ? 'V' : 'N'; }
};

lapack_int solve_eig(const EigProblem<Complex>& p) {
  const char left = p.job(p.left), right = p.job(p.right);
  if (p.b == nullptr) {
    return LAPACKE_zgeev(LAPACK_COL_MAJOR, left, right, p.n, p.a, p.n, p.values, p.left, p.n,
                         p.right, p.n);
  }
  std::vector<Complex> beta(p.n);
  const lapack_int info = LAPACKE_zggev(LAPACK_COL_MAJOR, left, right, p.n, p.a, p.n, p.b, p.n,
                                        p.values, beta.data(), p.left, p.n, p.right, p.n);
  std::transform(p.values, p.values + p.n, beta.begin(), p.values, pencil_eigenvalue);
  return info;
}

// LAPACK keeps a conjugate pair of vectors as one column of real parts and one of imaginary parts.
void unpack_conjugates(const std::vector<double>& packed, const std::vector<double>& imaginary,
                       Complex* vectors) {
  const size_t n = imaginary.size();
  std::copy(packed.begin(), packed.end(), vectors);
  for (size_t j = 0; vectors != nullptr && j + 1 < n; ++j) {
    if (imaginary[j] == 0) continue;
    for (size_t i = j * n; i < (j + 1) * n; ++i) {
      vectors[i] = {packed[i], packed[i + n]};
      vectors[i + n] = std::conj(vectors[i]);
    }
    ++j;
  }
}

lapack_int solve_eig(const EigProblem<double>& p) {
  const size_t area = static_cast<size_t>(p.n) * p.n;
  std::vector<double> re(p.n), im(p.n), beta(p.n, 1);
  std::vector<double> left(p.left != nullptr ? area : 0), right(p.right != nullptr ? area : 0);
  const lapack_int info =
      p.b == nullptr
          ? LAPACKE_dgeev(LAPACK_COL_MAJOR, p.job(p.left), p.job(p.right), p.n, p.a, p.n, re.data(),
                          im.data(), left.data(), p.n, right.data(), p.n)
          : LAPACKE_dggev(LAPACK_COL_MAJOR, p.job(p.left), p.job(p.right), p.n, p.a, p.n, p.b, p.n,
                          re.data(), im.data(), beta.data(), left.data(), p.n, right.data(), p.n);
  for (lapack_int i = 0; i < p.n; ++i) p.values[i] = pencil_eigenvalue({re[i], im[i]}, beta[i]);
  unpack_conjugates(left, im, p.left);
  unpack_conjugates(right, im, p.right);
  return info;
}

void normalise_columns(Complex* vectors, int64_t n) {
  for (int64_t j = 0; vectors != nullptr && j < n; ++j) {
    const std::span column(vectors + j * n, n);
    double squares = 0;
    for (const Complex z : column) squares += std::norm(z);
    for (Complex& z : column) z /= squares > 0 ? std::sqrt(squares) : 1;
  }
}

EigResult untracked_eig(std::string_view op, const Tensor& matrices, const EigOptions& options,
                        DType dtype) {
  const Tensor a = square_operand(op, matrices, dtype);
  const Tensor b = options.b.defined() ? pencil_operand(op, a, options.b, dtype) : Tensor();
  const lapack_int n = lapack::checked_size(a.size(-1));
  EigResult result{.values = Tensor::empty(host::batch_shape(a, {n}), DType::c128)};
  if (options.right) result.right = lapack::empty_column_major(a.shape(), DType::c128);
  if (options.left) result.left = lapack::empty_column_major(a.shape(), DType::c128);
  for (int64_t entry = 0; entry < filled_matrices(a); ++entry) {
    const auto at = [&]<class T>(const Tensor& x, T) {
      return x.defined() ? lapack::matrix_at<T>(x, entry) : nullptr;
    };
    Complex *left = at(result.left, Complex()), *right = at(result.right, Complex());
    Complex* values = host_pointer<Complex>(result.values) + entry * n;
    const lapack_int info = host::with_double(dtype, [&]<class T>(T zero) {
      return solve_eig(EigProblem<T>{n, at(a, zero), at(b, zero), values, left, right});
    });
    check_iteration(op, info, a, entry);
    if (!b.defined()) continue;
    normalise_columns(left, n);
    normalise_columns(right, n);
  }
  return result;
}

// 1 / (λj - λi) at (i, j), and 0 where the two are equal.
Tensor inverse_eigenvalue_gaps(const Tensor& values) {
  const Tensor gaps = unsqueeze(values, -2) - unsqueeze(values, -1);
  const Tensor apart = abs(detach(gaps)) > 0;
  return where(apart, 1 / where(apart, gaps, 1), 0);
}

// LAPACK makes each vector's largest entry real. This is i over that entry, in its place.
Tensor phase_anchors(const Tensor& vectors) {
  const Tensor v = detach(vectors);
  const Tensor largest = argmax(where(imag(v) == 0, abs(real(v)), -1), -2, true);
  const Tensor marks = cast(unsqueeze(arange(v.size(-2)), -1) == largest, DType::f64);
  return Complex(0, 1) * (marks / sum(marks * real(vectors), -2, true));
}

// The rules see one result (…, 1 + n, n): the values, above the vectors.
Tensor eig_tangent(const Tensor& packed, const Tensor& change) {
  const Tensor values = select(packed, -2, 0), v = slice(packed, -2, 1);
  const Tensor rotated = solve(v, matmul(change, v));
  const Tensor free = matmul(v, rotated * inverse_eigenvalue_gaps(values));
  const Tensor stretch = real(sum(conj(v) * free, -2, true));
  const Tensor turn = real(sum(conj(phase_anchors(v)) * free, -2, true));
  return concat({unsqueeze(diagonal(rotated), -2), free - v * complex(stretch, turn)}, -2);
}

void eig_backward(ops::Backward& pass) {
  const Tensor packed = pass.saved(0), values = select(packed, -2, 0), v = slice(packed, -2, 1);
  const Tensor of_vectors = slice(pass.gradient(), -2, 1), vh = adjoint(v);
  const Tensor along = sum(conj(v) * of_vectors, -2, true);
  const Tensor free = of_vectors - v * real(along) - phase_anchors(v) * imag(along);
  const Tensor rotated = matmul(vh, free) * conj(inverse_eigenvalue_gaps(values)) +
                         diag_embed(select(pass.gradient(), -2, 0));
  const Tensor gradient = solve(vh, matmul(rotated, vh));
  pass.give(0, is_complex(pass.dtype(0)) ? gradient : real(gradient));
}

EigResult tracked_eig(std::string_view op, const Tensor& a) {
  const EigResult plain = untracked_eig(op, detach(a), {}, a.dtype());
  const Tensor packed = concat({unsqueeze(plain.values, -2), plain.right}, -2);
  const bool is_empty = a.numel() == 0;
  const Tensor result = ops::record(
      packed,
      {.op = op,
       .inputs = {a},
       .saved = {packed},
       .backward = [is_empty](ops::Backward& pass) { is_empty ? void() : eig_backward(pass); },
       .tangent =
           [&](const ops::Tensors& t) {
             return is_empty ? zeros_like(packed) : eig_tangent(packed, t[0]);
           }});
  return {.values = select(result, -2, 0), .right = slice(result, -2, 1)};
}

EigResult eig_as(std::string_view op, const Tensor& a, const EigOptions& options) {
  const host::Home home(op, a, options.b);
  const bool has_derivative = !options.b.defined() && !options.left;
  const EigResult result = has_derivative && ops::any_tracked(a)
                               ? tracked_eig(op, host::fetch(a, home.dtype()))
                               : untracked_eig(op, a, options, home.dtype());
  return {home(result.values), options.right ? home(result.right) : Tensor(), home(result.left)};
}

}  // namespace

EigResult eig(const Tensor& a, const EigOptions& options) { return eig_as("eig", a, options); }

Tensor eigvals(const Tensor& a, const Tensor& b) {
  return eig_as("eigvals", a, {.b = b, .right = false}).values;
}

}  // namespace weft::linalg
