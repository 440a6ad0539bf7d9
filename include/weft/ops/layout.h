// Views, which share their argument's memory, and copies. A negative axis counts from the end.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "weft/tensor.h"

namespace weft {

/// One size may be -1, and is inferred. A view where the strides allow one, else a copy.
Tensor reshape(const Tensor& x, const Shape& shape);
/// Merges the axes from `first` to `last`, as reshape would.
Tensor flatten(const Tensor& x, int first = 0, int last = -1);
Tensor transpose(const Tensor& x, int first = -2, int second = -1);
Tensor permute(const Tensor& x, const Shape& axes);
/// Python's x[start:stop:step] along an axis: negative bounds count from the end, and both are
/// clamped. The step is positive.
Tensor slice(const Tensor& x, int axis, int64_t start,
             int64_t stop = std::numeric_limits<int64_t>::max(), int64_t step = 1);
/// One entry of an axis, which is dropped. A negative index counts from the end.
Tensor select(const Tensor& x, int axis, int64_t index);
/// Drops every axis of size 1.
Tensor squeeze(const Tensor& x);
/// Drops one axis, which must have size 1.
Tensor squeeze(const Tensor& x, int axis);
/// Inserts an axis of size 1 that becomes the result's axis `axis`.
Tensor unsqueeze(const Tensor& x, int axis);
Tensor broadcast_to(const Tensor& x, const Shape& shape);
/// Windows of `size` taps, `dilation` apart, that start every `step` entries of an axis. That axis
/// then counts windows, and a new last axis counts taps.
Tensor unfold(const Tensor& x, int axis, int64_t size, int64_t step = 1, int64_t dilation = 1);
/// Pieces of `size` entries; the last may be shorter.
std::vector<Tensor> split(const Tensor& x, int64_t size, int axis = 0);
/// Pieces of the given sizes, which add up to the axis's.
std::vector<Tensor> split_sizes(const Tensor& x, const std::vector<int64_t>& sizes, int axis = 0);

/// These three return x itself when nothing has to change.
Tensor contiguous(const Tensor& x);
Tensor cast(const Tensor& x, DType dtype);
Tensor to(const Tensor& x, const Device& device);
/// A contiguous copy.
Tensor clone(const Tensor& x);

/// Joins along an existing axis, in the promoted dtype.
Tensor concat(const std::vector<Tensor>& tensors, int axis = 0);
/// Joins along a new axis.
Tensor stack(const std::vector<Tensor>& tensors, int axis = 0);

struct Padding {
  int64_t before = 0;
  int64_t after = 0;
};

/// Pads the last widths.size() axes, given in the order of the axes, with a constant.
Tensor pad(const Tensor& x, const std::vector<Padding>& widths, double value = 0);

}  // namespace weft
