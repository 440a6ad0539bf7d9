// Products other than matmul, with NumPy's meanings. Dtypes promote; integers wrap around.
#pragma once

#include <vector>

#include "weft/tensor.h"

namespace weft {

/// Sums over a's last axis and b's second to last, or only, axis. A scalar multiplies.
Tensor dot(const Tensor& a, const Tensor& b);
/// The sum of conj(a) · b over all elements.
Tensor vdot(const Tensor& a, const Tensor& b);
/// The sum of conj(a) · b along an axis. The other axes broadcast.
Tensor vecdot(const Tensor& a, const Tensor& b, int axis = -1);
/// Sums over the last axes of both.
Tensor inner(const Tensor& a, const Tensor& b);
/// (a.numel(), b.numel()).
Tensor outer(const Tensor& a, const Tensor& b);
/// Sums over pairs of axes. The result has a's other axes, then b's.
Tensor tensordot(const Tensor& a, const Tensor& b, const Shape& a_axes, const Shape& b_axes);
/// Sums over a's last `count` axes and b's first.
Tensor tensordot(const Tensor& a, const Tensor& b, int count = 2);
/// Of vectors of 3 along an axis. The other axes broadcast.
Tensor cross(const Tensor& a, const Tensor& b, int axis = -1);
/// A chain of matrices, multiplied in the cheapest order. The first and last may be vectors.
Tensor multi_dot(const std::vector<Tensor>& matrices);

/// The Kronecker product. The shorter of the two ranks gains leading ones.
Tensor kron(const Tensor& a, const Tensor& b);
/// Column by column: (…, m, k) and (…, n, k) give (…, m n, k).
Tensor khatri_rao(const Tensor& a, const Tensor& b);

}  // namespace weft
