// Reading and writing elements by index. These work on every plain dtype.
//
// Indices have any integer dtype, and are on the CPU or on the data's device. A negative index
// counts from the end. One that is out of range throws IndexError wherever the host can tell
// without waiting for a GPU, and is otherwise clamped. Values convert to the destination's dtype.
// Scatters return a new tensor, and repeat bit for bit on one device.
#pragma once

#include <cstdint>
#include <vector>

#include "weft/combine.h"
#include "weft/tensor.h"

namespace weft {

/// Whole entries of an axis, which the indices' axes replace: x[:, indices] for axis 1.
Tensor take(const Tensor& x, const Tensor& indices, int axis);
/// Elements of x, counted row-major, in the shape of the indices.
Tensor take(const Tensor& x, const Tensor& indices);
/// `take` for a vector of indices.
Tensor index_select(const Tensor& x, int axis, const Tensor& indices);
/// out[i, j, k] = x[i, indices[i, j, k], k] for axis 1. The other axes broadcast.
Tensor take_along_axis(const Tensor& x, const Tensor& indices, int axis);
/// The same with the shape of the indices, whose other axes may be shorter than x's.
Tensor gather(const Tensor& x, int axis, const Tensor& indices);

/// x with out[i, indices[i, j, k], k] = values[i, j, k] for axis 1. Indices and values broadcast
/// to x along the other axes.
Tensor put_along_axis(const Tensor& x, const Tensor& indices, const Operand& values, int axis);
/// The reverse of `gather`: the indices may be smaller than x, and than the values.
Tensor scatter(const Tensor& x, int axis, const Tensor& indices, const Operand& values);
Tensor scatter_add(const Tensor& x, int axis, const Tensor& indices, const Operand& values);
/// Without `include_self`, x's element stays only where no value lands.
Tensor scatter_reduce(const Tensor& x, int axis, const Tensor& indices, const Operand& values,
                      Combine combine, bool include_self = true);
/// The reverse of `take`: the values broadcast to the shape of take(x, indices, axis).
Tensor index_add(const Tensor& x, int axis, const Tensor& indices, const Operand& values);
Tensor index_reduce(const Tensor& x, int axis, const Tensor& indices, const Operand& values,
                    Combine combine, bool include_self = true);

/// NumPy's advanced indexing, x[a, :, b] as index(x, {a, {}, b}). Each entry is integers for one
/// axis, a boolean mask for as many axes as it has, or undefined for a whole axis. The entries
/// broadcast together, and their axes replace the indexed ones if those are neighbours, and
/// otherwise come first. A mask on a GPU is waited for.
Tensor index(const Tensor& x, const std::vector<Tensor>& indices);
/// x with those elements replaced by the values, or added to them. The values broadcast.
Tensor index_put(const Tensor& x, const std::vector<Tensor>& indices, const Operand& values,
                 bool accumulate = false);
/// The same in place, at a cost that depends only on the elements it touches. Autograd does not
/// follow it: outside NoGrad, neither side may require a gradient.
void assign_at(const Tensor& destination, const std::vector<Tensor>& indices, const Operand& values,
               Combine combine = Combine::replace);

/// Throws IndexError unless every index lies in [-size, size). It waits for a GPU if it must.
void check_index_range(const Tensor& indices, int64_t size);

}  // namespace weft
