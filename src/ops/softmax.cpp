#include "ops/shared.h"
#include "weft/ops/reduce.h"

namespace weft {

using namespace ops;

namespace {

Tensor run(std::string_view op, const Tensor& x, int axis, bool log) {
  check_floating(op, "x", x);
  checked_axis(op, x.shape(), axis);
  const Tensor rows = view::transpose(x, axis, -1);
  const Tensor result = empty_like(rows);
  if (x.numel() > 0) {
    backend_of(x).softmax({.x = as_rows(rows), .out = as_rows(result), .log = log});
  }
  return view::transpose(result, axis, -1);
}

// The Jacobian is symmetric, so this serves gradients and tangents.
Tensor times_softmax_jacobian(const Tensor& y, const Tensor& v, int axis) {
  return y * (v - sum(y * v, axis, true));
}

}  // namespace

Tensor softmax(const Tensor& x, int axis) {
  Tensor y = run("softmax", x, axis, false);
  if (!any_tracked(x)) return y;
  const auto backward = [axis](Backward& pass) {
    pass.give(0, times_softmax_jacobian(pass.saved(0), pass.gradient(), axis));
  };
  const auto tangent = [&](const Tensors& t) { return times_softmax_jacobian(y, t[0], axis); };
  return record(y, {"softmax", {x}, {y}, backward, tangent});
}

Tensor log_softmax(const Tensor& x, int axis) {
  Tensor y = run("log_softmax", x, axis, true);
  if (!any_tracked(x)) return y;
  const auto backward = [axis](Backward& pass) {
    pass.give(0, pass.gradient() - exp(pass.saved(0)) * sum(pass.gradient(), axis, true));
  };
  const auto tangent = [&](const Tensors& t) { return t[0] - sum(exp(y) * t[0], axis, true); };
  return record(y, {"log_softmax", {x}, {y}, backward, tangent});
}

}  // namespace weft
