// A view as an op, and the op that is its derivative.
#pragma once

#include <functional>
#include <string_view>

#include "weft/ops/layout.h"

namespace weft::ops {

/// Picks elements out of any tensor of one shape.
struct Part {
  std::string_view op;
  std::function<Tensor(const Tensor&)> view;
  bool overlaps = false;  // elements repeat, though not within one entry of the last axis
};

Tensor take_part(const Tensor& x, const Part& part);
/// A tensor of shape `whole` that has x as that part.
Tensor place_part(const Tensor& x, const Part& part, const Shape& whole, double background = 0);

/// Checks the widths of a pad, and returns the axis that the first of them belongs to.
int first_padded_axis(const Shape& shape, const std::vector<Padding>& widths);

}  // namespace weft::ops
