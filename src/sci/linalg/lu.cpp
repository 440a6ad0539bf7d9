// LU factors, and the solutions and inverses that come from them.
#include "sci/linalg/derivative.h"
#include "weft/ops/index.h"
#include "weft/ops/rearrange.h"

namespace weft::linalg {

using namespace dense;

namespace {

Tensor reorder_rows(const Tensor& b, const Tensor& pivots, bool inverse) {
  if (b.numel() == 0) return b;
  const Tensor rows = unsqueeze(row_order(pivots, b.size(-2), inverse), -1);
  return take_along_axis(b, atleast_nd(rows, b.rank()), -2);
}

/// a⁻¹ b or a⁻ᴴ b, differentiable in the factors.
Tensor apply_inverse(const LuFactors& factors, const Tensor& b, bool adjoined) {
  if (adjoined) {
    const Tensor turned = adjoint(factors.lu);
    const Tensor half = substitute(turned, b, Triangle::lower);
    return reorder_rows(substitute(turned, half, Triangle::upper, true), factors.pivots, true);
  }
  const Tensor ordered = reorder_rows(b, factors.pivots, false);
  const Tensor half = substitute(factors.lu, ordered, Triangle::lower, true);
  return substitute(factors.lu, half, Triangle::upper);
}

Tensor unit_lower(const Tensor& lu) {
  const int64_t k = shorter_side(lu);
  return tril(slice(lu, -1, 0, k), -1) + identity_like(lu, lu.size(-2), k);
}

Tensors lu_tangent(const Evaluation& at, const Tensor& da) {
  const Tensor& lu = at.results[0];
  const int64_t k = shorter_side(lu);
  const auto corner = [&](const Tensor& x) { return slice(slice(x, -2, 0, k), -1, 0, k); };
  const Tensor square = corner(lu);
  const Tensor b = reorder_rows(da, at.constants[0], false);
  const Tensor f = divide_by_upper(substitute(square, corner(b), Triangle::lower, true), square);
  const Tensor dl = matmul(unit_lower(square), tril(f, -1));
  const Tensor du = matmul(triu(f), triu(square));
  if (lu.size(-2) > k) {
    const Tensor below = slice(b, -2, k) - matmul(slice(lu, -2, k), du);
    return {concat({dl + du, divide_by_upper(below, square)}, -2)};
  }
  const Tensor right = slice(b, -1, k) - matmul(dl, slice(lu, -1, k));
  return {concat({dl + du, substitute(square, right, Triangle::lower, true)}, -1)};
}

Tensor pivot_status(const LuFactors& factors, const Tensor& a) {
  return status_of(diagonal(factors.lu) == 0, a);
}

Attempt attempt_solve(std::string_view op, const Tensor& a, const Tensor& b) {
  const System system = as_system(op, as_square_matrices(op, a), b);
  const LuFactors factors = plain_lu(system.a);
  return {system.shaped(solve_factored(system.a, factors, system.b)),
          pivot_status(factors, system.a)};
}

Tensor unless_singular(std::string_view op, const Attempt& attempt) {
  check_status(op, attempt.info, Failure::singular);
  return attempt.value;
}

}  // namespace

LuFactors dense::plain_lu(const Tensor& a) {
  LuFactors factors = {column_major_copy(a),
                       Tensor::empty(batch_and(a, {shorter_side(a)}), DType::i32, a.device())};
  if (a.numel() > 0) {
    sci::run_kernel(a.device(), LuKernel{stacked(factors.lu), stacked(factors.pivots, 1)});
  }
  return factors;
}

Tensor dense::row_order(const Tensor& pivots, int64_t rows, bool inverse) {
  Shape shape = pivots.shape();
  shape[-1] = rows;
  if (pivots.numel() == 0) return broadcast_to(arange(rows, DType::i32, pivots.device()), shape);
  Tensor order = Tensor::empty(shape, DType::i32, pivots.device());
  const Tensor swaps = view::contiguous(stacked(pivots, 1));
  sci::run_kernel(pivots.device(), RowOrderKernel{swaps, stacked(order, 1), inverse});
  return order;
}

Tensor dense::solve_factored(const Tensor& a, const LuFactors& factors, const Tensor& b,
                             bool adjoined) {
  Tensor x = apply_inverse(factors, detach(b), adjoined);
  if (!autograd::any_tracked(a, b)) return x;
  const auto backward = [adjoined](autograd::Backward& pass) {
    const Tensor db =
        solve_factored(pass.saved(0), {pass.saved(2), pass.saved(3)}, pass.gradient(), !adjoined);
    pass.give(1, db);
    if (!pass.wants(0)) return;
    const Tensor da = ops::sum_to(matmul(-db, adjoint(pass.saved(1))), pass.shape(0));
    pass.give(0, adjoined ? adjoint(da) : da);
  };
  const auto tangent = [&](const Tensors& t) {
    const Tensor moved = t[0].defined() ? -matmul(adjoined ? adjoint(t[0]) : t[0], x) : t[0];
    return solve_factored(a, factors, autograd::combine(moved, t[1], x.dtype()), adjoined);
  };
  const Tensors saved = {a, x, factors.lu, factors.pivots};
  return autograd::record(x, {"solve", {a, b}, saved, backward, tangent});
}

LuFactors lu_factor(const Tensor& a) {
  const Tensor matrices = as_matrices("lu_factor", a);
  const LuFactors factors = plain_lu(matrices);
  return {with_derivative("lu_factor", {matrices, {factors.lu}, {factors.pivots}}, lu_tangent)[0],
          factors.pivots, pivot_status(factors, matrices)};
}

LuResult lu(const Tensor& a) {
  const LuFactors factors = lu_factor(as_matrices("lu", a));
  const Tensor rows = row_order(factors.pivots, a.size(-2), true);
  const Tensor ones = unsqueeze(rows, -1) == arange(a.size(-2), DType::i32, a.device());
  return {cast(ones, real_dtype(factors.lu.dtype())), unit_lower(factors.lu),
          triu(slice(factors.lu, -2, 0, shorter_side(a))), rows};
}

Tensor lu_solve(const LuFactors& factors, const Tensor& b, Transposition transposition) {
  const System system = as_system("lu_solve", as_square_matrices("lu_solve", factors.lu), b);
  if (!is_integer(factors.pivots.dtype())) {
    fail<ArgumentError>("lu_solve", "pivots are integers, not {}", factors.pivots.dtype());
  }
  if (factors.pivots.shape() != ops::leading_shape(factors.lu)) {
    fail<ShapeError>("lu_solve", "pivots {} do not suit factors {}", factors.pivots.shape(),
                     factors.lu.shape());
  }
  const LuFactors usable = {transposition == Transposition::transpose ? conj(system.a) : system.a,
                            to(cast(factors.pivots, DType::i32), b.device())};
  return system.shaped(apply_inverse(usable, system.b, transposition != Transposition::none));
}

Attempt solve_ex(const Tensor& a, const Tensor& b) { return attempt_solve("solve", a, b); }

Tensor solve(const Tensor& a, const Tensor& b) { return unless_singular("solve", solve_ex(a, b)); }

Attempt inv_ex(const Tensor& a) {
  const Tensor square = as_square_matrices("inv", a);
  return attempt_solve("inv", square, identity_like(square, a.size(-1), a.size(-1)));
}

Tensor inv(const Tensor& a) { return unless_singular("inv", inv_ex(a)); }

Tensor matrix_power(const Tensor& a, int64_t power) {
  constexpr std::string_view op = "matrix_power";
  Tensor factor = as_square_matrices(op, a);
  if (power >= 0 && (is_integer(a.dtype()) || a.dtype() == DType::boolean)) factor = a;
  if (power == 0) return clone(identity_like(factor, a.size(-1), a.size(-1)));
  if (power == 1) return clone(factor);
  if (power < 0) factor = unless_singular(op, inv_ex(factor));
  Tensor result;
  for (uint64_t bits = power < 0 ? 0 - static_cast<uint64_t>(power) : power; bits > 0; bits /= 2) {
    if (bits % 2 == 1) result = result.defined() ? matmul(result, factor) : factor;
    if (bits > 1) factor = matmul(factor, factor);
  }
  return result;
}

}  // namespace weft::linalg
