#include "ops/reduction_plan.h"

#include <algorithm>

#include "ops/shared.h"

namespace weft::ops {
namespace {

/// The axes in order, but with the reduced ones together after the first `leading` axes.
std::vector<int64_t> with_reduced_after(const ReductionPlan& plan, int leading) {
  std::vector<int64_t> order;
  for (int axis = 0; axis < leading; ++axis) {
    if (std::ranges::find(plan.reduced, axis) == plan.reduced.end()) order.push_back(axis);
  }
  for (const int64_t axis : plan.reduced) order.push_back(axis);
  for (int axis = leading; axis < plan.shape.rank(); ++axis) order.push_back(axis);
  return order;
}

}  // namespace

ReductionPlan::ReductionPlan(std::string_view name, const Tensor& x, const Axes& axes,
                             bool keepdims)
    : op(name), shape(x.shape()), kept_shape(shape) {
  check_measurable(op, x);
  unsigned chosen = axes.list ? 0 : ~0U;
  for (const int64_t axis : axes.list.value_or(Shape{})) {
    const unsigned bit = 1U << checked_axis(op, shape, axis);
    if ((chosen & bit) != 0) fail<ShapeError>(op, "axes {} repeat one", *axes.list);
    chosen |= bit;
  }
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const bool is_reduced = (chosen >> axis & 1) != 0;
    if (is_reduced) {
      reduced.push_back(axis);
      count *= shape[axis];
      kept_shape[axis] = 1;
    }
    if (!is_reduced || keepdims) result_shape.push_back(kept_shape[axis]);
  }
}

Tensor ReductionPlan::grouped(const Tensor& x, bool in_any_order) const {
  const int leading = reduced.rank() > 0 ? static_cast<int>(reduced[-1]) + 1 : 0;
  int64_t outer = 1;
  for (int axis = 0; axis < leading; ++axis) outer *= kept_shape[axis];
  std::vector<int64_t> order = with_reduced_after(*this, leading);
  if (in_any_order) {
    std::stable_sort(order.begin() + leading - reduced.rank(), order.begin() + leading,
                     [&](int a, int b) { return x.stride(a) > x.stride(b); });
  }
  return view::reshape(view::permute(x, Shape(order)), {outer, count, kept_shape.numel() / outer});
}

Tensor ReductionPlan::lines(const Tensor& x) const {
  return reshape(permute(x, Shape(with_reduced_after(*this, shape.rank()))),
                 {kept_shape.numel(), count});
}

Tensor ReductionPlan::spread(const Tensor& result) const {
  return broadcast_to(reshape(result, kept_shape), shape);
}

void check_measurable(std::string_view op, const Tensor& x) {
  check_not_quantized(op, x.dtype());
  if (!x.device().is_cpu() && byte_size(real_dtype(x.dtype())) == 8) {
    fail<UnsupportedError>(op, "{} is not available on {}", x.dtype(), x.device().info().id);
  }
}

DType mean_dtype(DType dtype) {
  if (is_floating(real_dtype(dtype))) return dtype;
  return byte_size(dtype) == 8 ? DType::f64 : DType::f32;
}

DType measuring_dtype(const Tensor& x) {
  if (is_floating(real_dtype(x.dtype()))) return compute_dtype(x.dtype());
  return x.device().is_cpu() ? DType::f64 : mean_dtype(x.dtype());
}

Tensor as_measurements(const Tensor& x) { return cast(x, measuring_dtype(x)); }

}  // namespace weft::ops
