// Sorting along an axis.
#include "core/order_kernel_args.h"
#include "ops/shared.h"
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

Sorted sort_any(std::string_view op, const Tensor& x, int axis, Order order, SortResults wanted) {
  check_not_quantized(op, x.dtype());
  axis = checked_axis(op, x.shape(), axis);
  if (is_complex(x.dtype())) fail<UnsupportedError>(op, "{} has no order", x.dtype());
  return sort_real(op, x, axis, order, wanted);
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
