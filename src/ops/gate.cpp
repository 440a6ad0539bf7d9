#include "core/formulas.h"
#include "core/unfused.h"
#include "ops/shared.h"
#include "weft/ops/linear.h"

namespace weft {

using namespace ops;

namespace {

Tensor composite_gate(const Tensor& x, Activation activation) {
  const int64_t width = x.size(-1) / 2;
  const Tensors halves = split_sizes(widened(x), {width, width}, -1);
  return cast(activate(halves[0], activation) * halves[1], x.dtype());
}

void swiglu_backward(Backward& pass) {
  if (Backward::is_differentiated()) {
    return pass.give_through(
        1, [](const Tensors& inputs) { return composite_gate(inputs[0], Activation::silu); });
  }
  const Tensor& d_out = pass.gradient();
  const int64_t width = d_out.size(-1);
  const Tensor x = pass.saved(0);
  const Tensor d_x = empty_like(x);
  const Tensor first = view::narrow(x, -1, 0, width);
  const Tensor second = view::narrow(x, -1, width, width);
  const Tensor d_first = view::narrow(d_x, -1, 0, width);
  const Tensor d_second = view::narrow(d_x, -1, width, width);
  map_into(d_first, Formula::swiglu_backward, {first, second, d_out});
  map_into(d_second, Formula::swiglu, {first, d_out});
  pass.give(0, d_x);
}

}  // namespace

Tensor gate(const Tensor& x, Activation activation) {
  check_floating("gate", "x", x);
  if (x.rank() == 0 || x.size(-1) % 2 != 0) {
    fail<ShapeError>("gate", "the last axis of {} does not split into halves", x.shape());
  }
  const bool has_fused_slopes = activation == Activation::silu;
  if (x.numel() == 0 || any_tangent(x) || (any_tracked(x) && !has_fused_slopes)) {
    return composite_gate(x, activation);
  }
  Shape shape = x.shape();
  shape[-1] /= 2;
  Tensor result = Tensor::empty(shape, x.dtype(), x.device());
  apply_gate(x, activation, result);
  if (!any_tracked(x)) return result;
  return record(std::move(result), {"gate", {x}, {x}, swiglu_backward});
}

}  // namespace weft
