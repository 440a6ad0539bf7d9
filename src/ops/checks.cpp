#include "ops/checks.h"

#include <algorithm>
#include <utility>

#include "autograd/graph.h"
#include "core/view.h"

namespace weft::ops {
namespace {

// With the axes in order of stride, each must step past all that the earlier ones reach.
bool may_repeat_elements(const Tensor& x) {
  if (x.is_contiguous()) return false;
  std::vector<std::pair<int64_t, int64_t>> axes;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.size(axis) > 1) axes.emplace_back(x.stride(axis), x.size(axis));
  }
  std::sort(axes.begin(), axes.end());
  int64_t reach = 0;
  for (const auto& [stride, size] : axes) {
    if (stride <= reach) return true;
    reach += stride * (size - 1);
  }
  return false;
}

template <class T>
void check_range(std::string_view op, std::span<const T> indices, int64_t limit,
                 NegativeIndices negatives) {
  for (const T index : indices) {
    if (index >= limit || (index < 0 && negatives == NegativeIndices::refused)) {
      fail<IndexError>(op, "index {} is outside a table of {} entries", index, limit);
    }
  }
}

Tensor checked_on_host(std::string_view op, const Tensor& indices, int64_t limit,
                       NegativeIndices negatives) {
  if (indices.dtype() == DType::i32 && indices.is_contiguous()) {
    check_range<int32_t>(op, {host_pointer<int32_t>(indices), static_cast<size_t>(indices.numel())},
                         limit, negatives);
    return indices;
  }
  // Doubles hold the range of every integer dtype, so none wraps into the table.
  const std::vector<double> values = indices.to_vector<double>();
  check_range<double>(op, values, limit, negatives);
  return view::contiguous(Tensor::from(values, indices.shape()), DType::i32);
}

}  // namespace

void check_device(std::string_view op, const Tensor& first, const Tensor& other) {
  if (other.defined() && other.device() != first.device()) {
    fail<ArgumentError>(op, "the tensors are on different devices: {} and {}", describe(first),
                        describe(other));
  }
}

void check_floating(std::string_view op, std::string_view name, const Tensor& x) {
  if (!x.defined() || !is_floating(x.dtype())) {
    fail<ArgumentError>(op, "{} must be floating, but is {}", name, describe(x));
  }
}

void check_weight(std::string_view op, std::string_view name, const Tensor& x) {
  if (!x.defined() || !is_quantized(x.dtype())) return check_floating(op, name, x);
  view::check_whole_rows(op, x);
}

void check_not_quantized(std::string_view op, DType dtype) {
  if (is_quantized(dtype)) {
    fail<UnsupportedError>(op, "it does not work on {}, which is quantized; use a floating dtype",
                           dtype);
  }
}

void check_optional(std::string_view op, std::string_view name, const Tensor& x, const Shape& shape,
                    const Tensor& first) {
  if (!x.defined()) return;
  check_floating(op, name, x);
  check_device(op, first, x);
  if (x.shape() != shape) {
    fail<ShapeError>(op, "{} must have shape {}, not {}", name, shape, x.shape());
  }
}

int checked_axis(std::string_view op, const Shape& shape, int64_t axis) {
  if (axis < -shape.rank() || axis >= shape.rank()) {
    fail<ShapeError>(op, "{} has no axis {}", shape, axis);
  }
  return shape.index(static_cast<int>(axis));
}

bool broadcasts_to(const Shape& from, const Shape& to) {
  if (from.rank() > to.rank()) return false;
  for (int axis = -from.rank(); axis < 0; ++axis) {
    if (from[axis] != 1 && from[axis] != to[axis]) return false;
  }
  return true;
}

void check_writable(std::string_view op, const Tensor& destination, const Tensor& source) {
  check_device(op, destination, source);
  if (autograd::any_tracked(destination, source)) {
    fail<ArgumentError>(op,
                        "autograd cannot follow a change in place, and the {} is in a graph; use "
                        "an op that returns a new tensor, or NoGrad",
                        autograd::is_tracked(destination) ? "destination" : "source");
  }
  if (may_repeat_elements(destination)) {
    fail<ArgumentError>(op, "the destination, {} with strides {}, repeats elements; clone it first",
                        destination.shape(), destination.strides());
  }
}

Tensor checked_indices(std::string_view op, const Tensor& indices, int64_t limit,
                       const Device& device, NegativeIndices negatives) {
  if (!indices.defined() || !is_integer(indices.dtype())) {
    fail<ArgumentError>(op, "indices must be integers, but are {}", describe(indices));
  }
  if (limit > INT32_MAX) fail<UnsupportedError>(op, "{} entries are more than i32 counts", limit);
  const Shape flat = {indices.numel()};
  if (indices.device().is_cpu()) {
    const Tensor host = checked_on_host(op, indices, limit, negatives);
    return view::to_device(view::reshape(host, flat), device);
  }
  if (indices.device() != device) {
    fail<ArgumentError>(op, "the indices are on {}, and the table is on another device, {}",
                        indices.device().info().id, device.info().id);
  }
  // The range covers the whole block, so the fault may lie outside this view.
  const auto& range = storage_of(indices).uploaded_range;
  if (range &&
      (range->highest >= limit || (range->lowest < 0 && negatives == NegativeIndices::refused))) {
    checked_on_host(op, view::to_device(indices, Device::cpu()), limit, negatives);
  }
  return view::reshape(view::contiguous(indices, DType::i32), flat);
}

}  // namespace weft::ops
