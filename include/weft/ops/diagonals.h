// Diagonals and triangles of matrices. A positive offset lies above the main diagonal.
#pragma once

#include <cstdint>

#include "weft/tensor.h"

namespace weft {

/// A view: both axes are dropped, and the diagonal becomes the last axis.
Tensor diagonal(const Tensor& x, int64_t offset = 0, int first = -2, int second = -1);
/// The reverse: square matrices, along these axes of the result, that are zero elsewhere.
Tensor diag_embed(const Tensor& x, int64_t offset = 0, int first = -2, int second = -1);
/// A vector's diag_embed, or a matrix's diagonal.
Tensor diag(const Tensor& x, int64_t offset = 0);
/// diag_embed of all of x's elements.
Tensor diagflat(const Tensor& x, int64_t offset = 0);
/// The sum of a diagonal.
Tensor trace(const Tensor& x, int64_t offset = 0, int first = -2, int second = -1);

/// A copy of matrices (…, m, n) with zeros below, or above, a diagonal. NaN there goes too.
Tensor triu(const Tensor& x, int64_t offset = 0);
Tensor tril(const Tensor& x, int64_t offset = 0);

}  // namespace weft
