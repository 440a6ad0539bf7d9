#include "weft/ops/dropout.h"

#include "core/rounding.h"
#include "ops/random.h"
#include "ops/shared.h"

namespace weft {

using namespace ops;

namespace {

Tensor flat(const Tensor& x) {
  return x.defined() ? view::reshape(view::contiguous(x), {x.numel()}) : x;
}

// For a given mask this is linear in x, and its own transpose.
Tensor apply_mask(const Tensor& x, const DropoutMask& mask, const Tensor& residual, DType dtype) {
  Tensor result = Tensor::empty(x.shape(), dtype, x.device());
  if (result.numel() > 0) {
    backend_of(x).dropout(
        {.x = flat(x), .mask = mask, .residual = flat(residual), .out = flat(result)});
  }
  if (!any_tracked(x, residual)) return result;
  const auto backward = [rate = mask.rate](Backward& pass) {
    pass.give(1, pass.gradient());
    if (!pass.wants(0)) return;
    pass.give(0, apply_mask(pass.gradient(), {pass.saved(0), rate}, {}, pass.dtype(0)));
  };
  const auto tangent = [&](const Tensors& t) {
    return t[0].defined() ? apply_mask(t[0], mask, t[1], dtype) : t[1];
  };
  return record(result, {"dropout", {x, residual}, {mask.key}, backward, tangent});
}

}  // namespace

Tensor dropout(const Tensor& x, double rate, const Tensor& residual) {
  check_floating("dropout", "x", x);
  check_optional("dropout", "the residual", residual, x.shape(), x);
  const DropoutMask mask =
      draw_mask("dropout", rate, x.device(), {.blocks = ceil_div(x.numel(), 8)});
  if (!mask.key.defined()) return residual.defined() ? x + residual : x;
  const DType dtype = residual.defined() ? promote(x.dtype(), residual.dtype()) : x.dtype();
  return apply_mask(x, mask, residual, dtype);
}

}  // namespace weft
