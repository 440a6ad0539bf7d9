#include "sci/linalg/derivative.h"

namespace weft::linalg {

using namespace dense;

namespace {

struct Determinant {
  Tensor value, sign, logarithm;
};

Determinant determinant_of(const LuFactors& factors) {
  const Tensor& lu = factors.lu;
  const auto numbers = [&](DType dtype) {
    return Tensor::empty(batch_and(lu), dtype, lu.device());
  };
  Determinant result = {numbers(lu.dtype()), numbers(lu.dtype()), numbers(real_dtype(lu.dtype()))};
  if (lu.numel() == 0) {
    view::fill(result.value, 1);
    view::fill(result.sign, 1);
    view::fill(result.logarithm, 0);
    return result;
  }
  sci::run_kernel(lu.device(),
                  DeterminantKernel{view::contiguous(stacked(diagonal(lu), 1)),
                                    stacked(factors.pivots, 1), stacked(result.value, 0),
                                    stacked(result.sign, 0), stacked(result.logarithm, 0)});
  return result;
}

/// The factors of a neighbour of a that is never singular, at which det(a) a⁻¹ is a's adjugate.
LuFactors without_zero_pivots(const Evaluation& at) {
  const Tensor& lu = at.constants[0];
  const Tensor largest = largest_part(at.a);
  const Tensor tiny = unsqueeze(where(largest == 0, 1, largest), -1) * epsilon_of(lu.dtype());
  return {lu + diag_embed(where(diagonal(lu) == 0, tiny, 0)), at.constants[1]};
}

Tensors det_tangent(const Evaluation& at, const Tensor& da);

Tensor tracked_det(const Tensor& a, const LuFactors& factors) {
  const Evaluation at = {a, {determinant_of(factors).value}, {factors.lu, factors.pivots}};
  return with_derivative("det", at, det_tangent)[0];
}

Tensors det_tangent(const Evaluation& at, const Tensor& da) {
  const LuFactors factors = without_zero_pivots(at);
  return {tracked_det(at.a, factors) * trace(solve_factored(at.a, factors, da))};
}

Tensors slogdet_tangent(const Evaluation& at, const Tensor& da) {
  const Tensor change = trace(solve_factored(at.a, {at.constants[0], at.constants[1]}, da));
  return {at.results[0] * (change - real(change)), real(change)};
}

}  // namespace

Tensor det(const Tensor& a) {
  const Tensor square = as_square_matrices("det", a);
  return tracked_det(square, plain_lu(square));
}

SlogdetResult slogdet(const Tensor& a) {
  const Tensor square = as_square_matrices("slogdet", a);
  const LuFactors factors = plain_lu(square);
  const Determinant found = determinant_of(factors);
  const Tensors results = with_derivative(
      "slogdet", {square, {found.sign, found.logarithm}, {factors.lu, factors.pivots}},
      slogdet_tangent);
  return {is_complex(square.dtype()) ? results[0] : found.sign, results[1]};
}

}  // namespace weft::linalg
