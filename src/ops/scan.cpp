// Running totals along an axis.
#include "core/order_kernel_args.h"
#include "ops/shared.h"
#include "weft/ops/order.h"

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

}  // namespace

Tensor cumsum(const Tensor& x, int axis) { return running_values("cumsum", Running::sum, x, axis); }
Tensor cumprod(const Tensor& x, int axis) {
  return running_values("cumprod", Running::product, x, axis);
}
Tensor cummax(const Tensor& x, int axis) { return running_values("cummax", Running::max, x, axis); }
Tensor cummin(const Tensor& x, int axis) { return running_values("cummin", Running::min, x, axis); }

}  // namespace weft
