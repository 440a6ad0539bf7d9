// More ways to reorder, join, cut, repeat and pad. A negative axis counts from the end.
#pragma once

#include <cstdint>
#include <vector>

#include "weft/ops/layout.h"

namespace weft {

// Views.

Tensor moveaxis(const Tensor& x, int source, int destination);
Tensor moveaxis(const Tensor& x, const Shape& sources, const Shape& destinations);
/// Adds axes of size 1 in front until x has this rank.
Tensor atleast_nd(const Tensor& x, int rank);
/// Each tensor broadcast to their common shape.
std::vector<Tensor> broadcast_arrays(const std::vector<Tensor>& tensors);
/// `count` pieces whose sizes differ by 1 at most, the longer ones first.
std::vector<Tensor> array_split(const Tensor& x, int64_t count, int axis = 0);
/// The slices between these positions, as NumPy's split makes them.
std::vector<Tensor> split_at(const Tensor& x, const std::vector<int64_t>& positions, int axis = 0);
/// At most `count` pieces of one size, but for the last, as PyTorch's chunk makes them.
std::vector<Tensor> chunk(const Tensor& x, int64_t count, int axis = 0);
/// Every entry of an axis, which is dropped.
std::vector<Tensor> unstack(const Tensor& x, int axis = 0);

// Copies.

/// Joins vectors end to end, and other tensors along axis 1.
Tensor hstack(const std::vector<Tensor>& tensors);
/// Joins along axis 0, with vectors as rows.
Tensor vstack(const std::vector<Tensor>& tensors);
/// Joins along axis 1, with vectors as columns.
Tensor column_stack(const std::vector<Tensor>& tensors);

/// Reverses these axes: `flip(x, {0})`. Strides are never negative, so this copies.
Tensor flip(const Tensor& x, const Shape& axes);
/// Moves entries `shift` places along an axis; those that leave one end enter at the other.
Tensor roll(const Tensor& x, int64_t shift, int axis);
Tensor roll(const Tensor& x, const Shape& shifts, const Shape& axes);
/// Quarter turns, from the first axis towards the second.
Tensor rot90(const Tensor& x, int64_t turns = 1, int first = 0, int second = 1);

/// Each entry of an axis `count` times in a row.
Tensor repeat(const Tensor& x, int64_t count, int axis);
/// Entry i counts[i] times. Counts on a GPU are waited for.
Tensor repeat(const Tensor& x, const Tensor& counts, int axis);
/// The whole of x, counts[i] times along axis i. The shorter of the two ranks gains leading ones.
Tensor tile(const Tensor& x, const Shape& counts);

/// What surrounds 1 2 3.
enum class PadMode {
  edge,       ///< 1 1 | 1 2 3 | 3 3
  reflect,    ///< 3 2 | 1 2 3 | 2 1
  symmetric,  ///< 2 1 | 1 2 3 | 3 2
  wrap,       ///< 2 3 | 1 2 3 | 1 2
};

/// Pads the last widths.size() axes with x's own entries. A width may exceed its axis's size.
Tensor pad(const Tensor& x, const std::vector<Padding>& widths, PadMode mode);

/// Differences of neighbours along an axis, `order` times over. Booleans give "not equal".
Tensor diff(const Tensor& x, int64_t order = 1, int axis = -1);

}  // namespace weft
