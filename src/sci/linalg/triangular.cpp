// Triangular systems, and Cholesky's factorisation.
#include "sci/linalg/derivative.h"

namespace weft::linalg {

using namespace dense;

namespace {

Triangle opposite(Triangle triangle) {
  return triangle == Triangle::lower ? Triangle::upper : Triangle::lower;
}

Tensor entries_read(const Tensor& a, Triangle triangle, bool unit) {
  const int64_t skipped = unit ? 1 : 0;
  return triangle == Triangle::lower ? tril(a, -skipped) : triu(a, skipped);
}

Tensors cholesky_tangent(const Evaluation& at, const Tensor& da) {
  const Tensor& l = at.results[0];
  const Tensor half = substitute(l, hermitian_part(da), Triangle::lower);
  return {matmul(l, lower_half(substitute(l, adjoint(half), Triangle::lower)))};
}

Attempt attempt_triangular(const Tensor& a, const Tensor& b, const TriangularOptions& options,
                           bool with_status) {
  constexpr std::string_view op = "solve_triangular";
  const System system = as_system(op, as_square_matrices(op, a), b);
  const bool turned = options.transposition != Transposition::none;
  const Tensor matrix = options.transposition == Transposition::adjoint ? conj(system.a) : system.a;
  const Tensor x =
      substitute(turned ? transpose(matrix) : matrix, system.b,
                 turned ? opposite(options.triangle) : options.triangle, options.unit_diagonal);
  if (!with_status) return {system.shaped(x)};
  const Tensor pivots =
      slice(diagonal(detach(system.a)), -1, 0, options.unit_diagonal ? 0 : a.size(-1));
  return {system.shaped(x), status_of(pivots == 0, unsqueeze(pivots, -1))};
}

}  // namespace

Tensor dense::substitute(const Tensor& a, const Tensor& b, Triangle triangle, bool unit) {
  Tensor x = column_major_copy(b);
  if (x.numel() > 0) {
    const Tensor each = view::broadcast(a, batch_and(b, {a.size(-2), a.size(-1)}));
    sci::run_kernel(b.device(),
                    TriangularKernel{stacked(each), stacked(x), triangle == Triangle::lower, unit});
  }
  if (!autograd::any_tracked(a, b)) return x;
  const auto backward = [triangle, unit](autograd::Backward& pass) {
    const Tensor db = substitute(adjoint(pass.saved(0)), pass.gradient(), opposite(triangle), unit);
    pass.give(1, db);
    if (!pass.wants(0)) return;
    const Tensor da = ops::sum_to(matmul(-db, adjoint(pass.saved(1))), pass.shape(0));
    pass.give(0, entries_read(da, triangle, unit));
  };
  const auto tangent = [&](const Tensors& t) {
    const Tensor moved = t[0].defined() ? -matmul(entries_read(t[0], triangle, unit), x) : t[0];
    return substitute(a, autograd::combine(moved, t[1], x.dtype()), triangle, unit);
  };
  return autograd::record(x, {"solve_triangular", {a, b}, {a, x}, backward, tangent});
}

Tensor dense::divide_by_upper(const Tensor& b, const Tensor& a) {
  return transpose(substitute(transpose(a), transpose(b), Triangle::lower));
}

Attempt solve_triangular_ex(const Tensor& a, const Tensor& b, const TriangularOptions& options) {
  return attempt_triangular(a, b, options, true);
}

Tensor solve_triangular(const Tensor& a, const Tensor& b, const TriangularOptions& options) {
  const Attempt attempt = attempt_triangular(a, b, options, !options.unit_diagonal);
  if (attempt.info.defined()) check_status("solve_triangular", attempt.info, Failure::singular);
  return attempt.value;
}

Attempt cholesky_ex(const Tensor& a, Triangle triangle) {
  // Transposing conjugates a Hermitian matrix, and its factor with it.
  const Tensor square = as_square_matrices("cholesky", a);
  const Tensor source = triangle == Triangle::lower ? square : transpose(square);
  const Tensor read = tril(detach(source));
  const Tensor factor = column_major_copy(transpose(read));
  if (factor.numel() > 0) sci::run_kernel(a.device(), CholeskyKernel{stacked(factor)});
  const Tensor info = status_of((real(diagonal(factor)) > 0) == false, read);
  const Tensor l =
      with_derivative("cholesky", {source, {tril(transpose(factor))}}, cholesky_tangent)[0];
  return {triangle == Triangle::lower ? l : transpose(l), info};
}

Tensor cholesky(const Tensor& a, Triangle triangle) {
  const Attempt attempt = cholesky_ex(a, triangle);
  check_status("cholesky", attempt.info, Failure::indefinite);
  return attempt.value;
}

Tensor cho_solve(const Tensor& factor, const Tensor& b, Triangle triangle) {
  const System system = as_system("cho_solve", as_square_matrices("cho_solve", factor), b);
  const Tensor other = adjoint(system.a);
  const bool is_lower = triangle == Triangle::lower;
  const Tensor half = substitute(is_lower ? system.a : other, system.b, Triangle::lower);
  return system.shaped(substitute(is_lower ? other : system.a, half, Triangle::upper));
}

}  // namespace weft::linalg
