// Running totals along an axis.
#include "core/order_kernel_args.h"
#include "ops/shared.h"
#include "weft/ops/complex.h"
#include "weft/ops/creation.h"
#include "weft/ops/index.h"
#include "weft/ops/order.h"
#include "weft/ops/rearrange.h"

namespace weft {

using namespace ops;

namespace {

/// Unseen by autograd.
Tensor running_values(std::string_view op, Running running, const Tensor& x, int axis) {
  check_not_quantized(op, x.dtype());
  if (is_complex(x.dtype())) fail<UnsupportedError>(op, "{} has no order", x.dtype());
  const int along = checked_axis(op, x.shape(), axis);
  const bool widens = !is_floating(x.dtype()) && running <= Running::product;
  Tensor result =
      Tensor::empty(x.shape(), widens ? compute_dtype(x.dtype()) : x.dtype(), x.device());
  if (x.numel() == 0) return result;
  Shape lines = {1, x.size(along), 1};
  for (int other = 0; other < x.rank(); ++other) {
    if (other != along) lines[other < along ? 0 : 2] *= x.size(other);
  }
  backend_of(x).scan({running, view::reshape(x, lines), view::reshape(result, lines)});
  return result;
}

/// From the end of the axis backwards.
Tensor suffix_sums(const Tensor& x, int axis) {
  return flip(cumsum(flip(x, {axis}), axis), {axis});
}

/// cumprod in log n steps of plain products, whose derivatives hold at zeros and to any order.
Tensor product_by_doubling(Tensor x, int axis) {
  const int64_t n = x.size(axis);
  for (int64_t gap = 1; gap < n; gap *= 2) {
    x = concat({slice(x, axis, 0, gap), slice(x, axis, gap) * slice(x, axis, 0, n - gap)}, axis);
  }
  return n > 1 ? x : clone(x);
}

void cumprod_backward(Backward& pass, int axis) {
  if (Backward::is_differentiated()) {
    return pass.give_through(1,
                             [axis](const Tensors& x) { return product_by_doubling(x[0], axis); });
  }
  // A line's first zero stands in as 1. It takes the terms from there on, and earlier entries the
  // rest.
  const Tensor x = widened(pass.saved(0));
  const Tensor zeros_so_far = cumsum(x == 0, axis);
  const Tensor factors = where(x == 0, where(zeros_so_far == 1, 1, x), x);
  const Tensor terms = pass.gradient() * cumprod(factors, axis);
  const Tensor before = suffix_sums(where(zeros_so_far == 0, terms, 0), axis) / factors;
  pass.give(0, where(zeros_so_far == 0, before, where(factors == x, 0, suffix_sums(terms, axis))));
}

Tensor running_extreme(std::string_view op, Running running, const Tensor& x, int axis) {
  Tensor result = running_values(op, running, x, axis);
  if (!any_tracked(x)) return result;
  Shape line = x.shape();
  for (int other = 0; other < x.rank(); ++other) line[other] = 1;
  line[axis] = x.size(axis);
  const Tensor places = reshape(arange(x.size(axis), DType::i32, x.device()), line);
  return take_along_axis(x, cummax(where(logical_or(x == result, isnan(x)), places, 0), axis),
                         axis);
}

}  // namespace

Tensor cumsum(const Tensor& x, int axis) {
  if (is_complex(x.dtype())) {
    return view_as_complex(cumsum(view_as_real(x), checked_axis("cumsum", x.shape(), axis)));
  }
  return record_linear(
      "cumsum", x, running_values("cumsum", Running::sum, x, axis),
      [axis](const Tensor& t) { return cumsum(t, axis); },
      [axis](const Tensor& g) { return suffix_sums(g, axis); });
}

Tensor cumprod(const Tensor& x, int axis) {
  axis = checked_axis("cumprod", x.shape(), axis);
  if (is_complex(x.dtype()) || any_tangent(x)) return product_by_doubling(x, axis);
  Tensor result = running_values("cumprod", Running::product, x, axis);
  if (!any_tracked(x)) return result;
  return record(result,
                {"cumprod", {x}, {x}, [axis](Backward& pass) { cumprod_backward(pass, axis); }});
}

Tensor cummax(const Tensor& x, int axis) {
  return running_extreme("cummax", Running::max, x, axis);
}

Tensor cummin(const Tensor& x, int axis) {
  return running_extreme("cummin", Running::min, x, axis);
}

}  // namespace weft
