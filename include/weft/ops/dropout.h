#pragma once

#include "weft/tensor.h"

namespace weft {

/// Zeroes each element with probability `rate`, divides the others by 1 - rate, and adds the
/// optional residual, which has x's shape. Draws from the device's default generator.
Tensor dropout(const Tensor& x, double rate, const Tensor& residual = {});

}  // namespace weft
