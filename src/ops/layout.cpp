// Ops that keep every element: views of a whole tensor, and copies.
#include "weft/ops/layout.h"

#include <algorithm>
#include <functional>

#include "core/deferral.h"
#include "ops/shared.h"

namespace weft {

using namespace ops;

namespace {

Shape with_inferred_size(const Shape& wanted, const Tensor& x) {
  Shape shape = wanted;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] != -1) continue;
    shape[axis] = 1;
    const bool alone = std::all_of(shape.begin(), shape.end(), [](int64_t n) { return n > 0; });
    if (!alone || x.numel() % shape.numel() != 0) {
      fail<ShapeError>("reshape", "cannot infer the -1 of {} from {}", wanted, x.shape());
    }
    shape[axis] = x.numel() / shape.numel();
  }
  return shape;
}

Tensor copy_as(std::string_view op, const Tensor& x, DType dtype) {
  Tensor result = fresh_copy(x, dtype);
  // Autograd converts derivatives to their tensor's dtype.
  return record_linear(op, x, std::move(result), std::identity(), std::identity());
}

}  // namespace

Tensor reshape(const Tensor& x, const Shape& shape) {
  const Shape target = with_inferred_size(shape, x);
  return record_linear(
      "reshape", x, view::reshape(x, target), [&](const Tensor& t) { return reshape(t, target); },
      [original = x.shape()](const Tensor& g) { return reshape(g, original); });
}

Tensor flatten(const Tensor& x, int first, int last) {
  Shape shape = x.rank() == 0 ? Shape{1} : x.shape();
  const int from = checked_axis("flatten", shape, first);
  const int to = checked_axis("flatten", shape, last);
  if (from > to) fail<ShapeError>("flatten", "axis {} of {} is after axis {}", first, shape, last);
  for (int merged = from; merged < to; ++merged) {
    shape[from] *= shape[from + 1];
    shape.erase(from + 1);
  }
  return reshape(x, shape);
}

Tensor transpose(const Tensor& x, int first, int second) {
  checked_axis("transpose", x.shape(), first);
  checked_axis("transpose", x.shape(), second);
  const auto swap_axes = [=](const Tensor& t) { return transpose(t, first, second); };
  return record_linear("transpose", x, view::transpose(x, first, second), swap_axes, swap_axes);
}

Tensor permute(const Tensor& x, const Shape& axes) {
  return record_linear(
      "permute", x, view::permute(x, axes), [&](const Tensor& t) { return permute(t, axes); },
      [axes](const Tensor& g) {
        Shape inverse = axes;
        for (int axis = 0; axis < axes.rank(); ++axis) inverse[static_cast<int>(axes[axis])] = axis;
        return permute(g, inverse);
      });
}

Tensor squeeze(const Tensor& x) {
  Shape shape;
  for (const int64_t size : x.shape()) {
    if (size != 1) shape.push_back(size);
  }
  return reshape(x, shape);
}

Tensor squeeze(const Tensor& x, int axis) {
  Shape shape = x.shape();
  if (shape[checked_axis("squeeze", shape, axis)] != 1) {
    fail<ShapeError>("squeeze", "axis {} of {} does not have size 1", axis, shape);
  }
  shape.erase(axis);
  return reshape(x, shape);
}

Tensor unsqueeze(const Tensor& x, int axis) {
  Shape shape = x.shape();
  if (axis < -shape.rank() - 1 || axis > shape.rank()) {
    fail<ShapeError>("unsqueeze", "{} has no place for an axis {}", shape, axis);
  }
  shape.insert(axis < 0 ? axis + shape.rank() + 1 : axis, 1);
  return reshape(x, shape);
}

Tensor broadcast_to(const Tensor& x, const Shape& shape) {
  return record_linear(
      "broadcast_to", x, view::broadcast(x, shape),
      [&](const Tensor& t) { return broadcast_to(t, shape); },
      [original = x.shape()](const Tensor& g) { return sum_to(g, original); });
}

Tensor contiguous(const Tensor& x) { return x.is_contiguous() ? x : clone(x); }
Tensor clone(const Tensor& x) { return copy_as("clone", x, x.dtype()); }

Tensor cast(const Tensor& x, DType dtype) {
  return x.dtype() == dtype ? x : copy_as("cast", x, dtype);
}

Tensor to(const Tensor& x, const Device& device) {
  if (x.device() == device) return x;
  return record_linear(
      "to", x, view::to_device(x, device), [&](const Tensor& t) { return to(t, device); },
      [original = x.device()](const Tensor& g) { return to(g, original); });
}

}  // namespace weft
