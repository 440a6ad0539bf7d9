// Elements that index tensors choose, and the two ops on them that all indexing is built from.
#pragma once

#include <array>

#include "ops/shared.h"
#include "weft/ops/index.h"

namespace weft::ops {

/// Indices into an axis of `size` entries, as i32 on `device`. Throws IndexError at one outside
/// [-size, size), wherever the host can tell without waiting for a GPU.
Tensor axis_indices(std::string_view op, const Tensor& indices, int64_t size, const Device& device);
/// Integers as i32 on `device`, unchecked. Those that do not fit become another that is outside
/// any axis.
Tensor narrow_indices(std::string_view op, const Tensor& indices, const Device& device);
/// The least and the largest of some integers, in one read. On a GPU they are narrowed first.
std::array<double, 2> index_bounds(const Tensor& indices);

/// A tensor on x's device or a number, as a tensor of x's dtype there. Differentiable.
Tensor values_like(std::string_view op, const Tensor& x, const Operand& values);

/// How the axes of the chosen elements relate to those of the tensor that they are chosen from.
struct PlaceLayout {
  static constexpr int64_t no_axis = -1;

  std::string_view op;
  Shape chosen;                // the shape of the chosen elements
  Shape follows;               // for each of those axes, the tensor's axis that it runs along
  Shape indexed;               // the tensor's axes that have indices
  bool distinct = false;       // no element is chosen twice
  bool skips_outside = false;  // for one indexed axis, as in ScatterArgs; not differentiable

  void add_axis(int64_t size, int64_t followed) {
    chosen.push_back(size);
    follows.push_back(followed);
  }
};

struct Places {
  PlaceLayout layout;
  Tensors indices;  // from axis_indices, for each indexed axis; they broadcast to `chosen`
};

/// A copy of the elements at the places. Differentiable.
Tensor read_places(const Tensor& x, const Places& places);
/// A copy of x with the values, which broadcast to the places, combined in. Differentiable.
Tensor write_places(const Tensor& x, const Places& places, const Operand& values, Combine combine,
                    bool include_self = true);
/// Values in x's dtype and the places' shape. Differentiable.
Tensor fitted_values(const Tensor& x, const Places& places, const Operand& values);
/// write_places in place, for fitted values and any combination but the mean. Autograd does not see
/// it.
void write_places_into(const Tensor& x, const Places& places, const Tensor& values,
                       Combine combine);

/// Whole entries of one axis, for indices of any shape that come from axis_indices.
Places entries_of_axis(std::string_view op, const Shape& shape, int axis, const Tensor& indices);

}  // namespace weft::ops
