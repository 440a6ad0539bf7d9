// Sorting along an axis.
#include "core/order_kernel_args.h"
#include "ops/shared.h"
#include "weft/ops/complex.h"
#include "weft/ops/index.h"
#include "weft/ops/order.h"

namespace weft {

using namespace ops;

namespace {

enum class SortResults { values, indices, both };

/// Unseen by autograd. The axis has been checked.
Sorted sort_real(std::string_view op, const Tensor& x, int axis, Order order, SortResults wanted) {
  if (x.size(axis) > INT32_MAX) {
    fail<UnsupportedError>(op, "{} elements are more than i32 counts", x.size(axis));
  }
  const Tensor lines = view::transpose(x, axis, -1);
  Sorted sorted;
  if (wanted != SortResults::indices) sorted.values = empty_like(lines);
  if (wanted != SortResults::values) {
    sorted.indices = Tensor::empty(lines.shape(), DType::i32, x.device());
  }
  if (x.numel() > 0) {
    backend_of(x).sort({as_rows(lines), as_rows(sorted.values), as_rows(sorted.indices),
                        order == Order::descending});
  }
  for (Tensor* result : {&sorted.values, &sorted.indices}) {
    if (result->defined()) *result = view::contiguous(view::transpose(*result, axis, -1));
  }
  return sorted;
}

/// By real part and then imaginary part, with NumPy's places for NaN: stable sorts, the last first.
Tensor complex_order(std::string_view op, const Tensor& x, int axis, Order order) {
  const Tensor nan_class = cast(isnan(real(x)), DType::u8) * 2 + isnan(imag(x));
  Tensor indices = sort_real(op, imag(x), axis, order, SortResults::indices).indices;
  for (const Tensor& key : {real(x), nan_class}) {
    const Tensor arranged = take_along_axis(key, indices, axis);
    indices = take_along_axis(
        indices, sort_real(op, arranged, axis, order, SortResults::indices).indices, axis);
  }
  return indices;
}

Sorted sort_any(std::string_view op, const Tensor& x, int axis, Order order, SortResults wanted) {
  check_not_quantized(op, x.dtype());
  axis = checked_axis(op, x.shape(), axis);
  if (!is_complex(x.dtype()) && !any_tracked(x)) return sort_real(op, x, axis, order, wanted);
  const Tensor indices = is_complex(x.dtype())
                             ? complex_order(op, detach(x), axis, order)
                             : sort_real(op, x, axis, order, SortResults::indices).indices;
  return {wanted == SortResults::indices ? Tensor() : take_along_axis(x, indices, axis), indices};
}

}  // namespace

Tensor sort(const Tensor& x, int axis, Order order) {
  return sort_any("sort", x, axis, order, SortResults::values).values;
}

Tensor argsort(const Tensor& x, int axis, Order order) {
  return sort_any("argsort", x, axis, order, SortResults::indices).indices;
}

Sorted sort_with_indices(const Tensor& x, int axis, Order order) {
  return sort_any("sort", x, axis, order, SortResults::both);
}

Sorted topk(const Tensor& x, int64_t k, int axis, Order order) {
  const int64_t size = x.size(checked_axis("topk", x.shape(), axis));
  if (k < 0 || k > size) fail<ArgumentError>("topk", "k must be from 0 to {}, not {}", size, k);
  const Sorted all = sort_any("topk", x, axis, order, SortResults::both);
  // Copies, so that the rest of the order is freed.
  return {clone(slice(all.values, axis, 0, k)), clone(slice(all.indices, axis, 0, k))};
}

}  // namespace weft
