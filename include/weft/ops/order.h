// Ops that follow or change the order along an axis: running totals and sorting.
#pragma once

#include <cstdint>

#include "weft/tensor.h"

namespace weft {

/// Booleans and integers narrower than 32 bits give i32.
Tensor cumsum(const Tensor& x, int axis = -1);
Tensor cumprod(const Tensor& x, int axis = -1);
/// The largest and the least so far. NaN wins.
Tensor cummax(const Tensor& x, int axis = -1);
Tensor cummin(const Tensor& x, int axis = -1);

enum class Order { ascending, descending };

/// Values, and the i32 places along the axis that they came from.
struct Sorted {
  Tensor values;
  Tensor indices;
};

// Every sort is stable in either order. NaN counts as the largest value, and -0 equals 0.
// Complex numbers go by their real parts, and then by their imaginary ones.
Tensor sort(const Tensor& x, int axis = -1, Order order = Order::ascending);
Tensor argsort(const Tensor& x, int axis = -1, Order order = Order::ascending);
Sorted sort_with_indices(const Tensor& x, int axis = -1, Order order = Order::ascending);
/// The first k of that order: by default the largest, from the top.
Sorted topk(const Tensor& x, int64_t k, int axis = -1, Order order = Order::descending);

}  // namespace weft
