// Finding and selecting elements by a condition. A mask has any plain dtype, and is true where it
// is not zero. Where a result's shape depends on a mask's values, the op waits for a GPU.
#pragma once

#include <vector>

#include "weft/ops/reduce.h"

namespace weft {

/// The i32 places, counted row-major, of the elements that are not zero.
Tensor flatnonzero(const Tensor& x);
/// Their coordinates, as one i32 vector an axis.
std::vector<Tensor> nonzero(const Tensor& x);
/// Their coordinates, as an i32 matrix (count, rank).
Tensor argwhere(const Tensor& x);
/// i32. It does not wait.
Tensor count_nonzero(const Tensor& x, const Axes& axes = {}, bool keepdims = false);

/// A vector of the elements under the mask. Both broadcast.
Tensor masked_select(const Tensor& x, const Tensor& mask);
/// The entries of an axis that a vector of conditions picks. It may be shorter than the axis.
Tensor compress(const Tensor& condition, const Tensor& x, int axis);
/// x with the value wherever the mask, which broadcasts to x, is true. It does not wait.
Tensor masked_fill(const Tensor& x, const Tensor& mask, const Operand& value);
/// x with the first elements of `source`, in order, at the places under the mask.
Tensor masked_scatter(const Tensor& x, const Tensor& mask, const Tensor& source);

}  // namespace weft
