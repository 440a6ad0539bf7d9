// Views and copies that autograd does not see: what back ends and the public ops are built from.
#pragma once

#include <optional>

#include "weft/tensor.h"

namespace weft::view {

Shape contiguous_strides(const Shape& shape);

/// Elements from the view's first to its last, inclusive; 0 if it is empty.
int64_t extent(const Tensor& x);

/// Any layout over x's storage; `offset` counts from the storage's start. Checked against its end.
Tensor strided(const Tensor& x, const Shape& shape, const Shape& strides, int64_t offset);

/// Nothing if x's strides cannot express the shape.
std::optional<Tensor> try_reshape(const Tensor& x, const Shape& shape);
/// A view where one is possible, else a copy.
Tensor reshape(const Tensor& x, const Shape& shape);

Tensor permute(const Tensor& x, const Shape& axes);
Tensor transpose(const Tensor& x, int first = -2, int second = -1);
/// `count` entries of an axis from `start`, `step` apart. Throws IndexError past its end.
Tensor narrow(const Tensor& x, int axis, int64_t start, int64_t count, int64_t step = 1);
/// One entry of an axis, which is dropped.
Tensor select(const Tensor& x, int axis, int64_t index);
/// Inserts an axis of size 1 at a position from 0 to rank.
Tensor unsqueeze(const Tensor& x, int position);
Tensor broadcast(const Tensor& x, const Shape& shape);
/// A contiguous tensor's bytes as one axis of another dtype.
Tensor reinterpret(const Tensor& x, DType dtype);
/// A complex view's parts, along a new last axis of 2.
Tensor as_real(const Tensor& x);
/// The reverse, for f32 or f64. A copy unless each pair is adjacent and aligned.
Tensor as_complex(const Tensor& parts);

/// Whether both name the same elements in the same order.
bool same(const Tensor& a, const Tensor& b);
/// Whether the two may share an element.
bool may_overlap(const Tensor& a, const Tensor& b);

/// A quantized view as a matrix of the rows that its blocks lie along. Throws UnsupportedError,
/// naming `op`, unless it is contiguous and its last axis is whole blocks.
Tensor check_whole_rows(std::string_view op, const Tensor& quantized);

/// Copies between views of one shape on one device, converting the dtype. A quantized source is
/// dequantised, and a quantized destination takes its own dtype alone.
void copy(const Tensor& source, const Tensor& destination);
void fill(const Tensor& destination, double value);
/// x itself if it is contiguous and of that dtype, else a copy that is.
Tensor contiguous(const Tensor& x, DType dtype);
inline Tensor contiguous(const Tensor& x) { return contiguous(x, x.dtype()); }
/// x itself if it is on that device, else a contiguous copy there.
Tensor to_device(const Tensor& x, const Device& device);

/// Drops axes of size 1 and merges neighbours that every view walks as one, in place. The views
/// have one shape, and keep at least one axis.
void merge_axes(std::span<Tensor> views);

}  // namespace weft::view
