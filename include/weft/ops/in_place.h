// Changes in place, which every view of the memory sees. The source broadcasts to the destination
// and may overlap it; the destination may not repeat an element, as a broadcast view does.
//
// Autograd does not follow them: outside NoGrad, neither side may require a gradient.
#pragma once

#include "weft/tensor.h"

namespace weft {

/// Converts the source to the destination's dtype. Both are on one device.
void assign(const Tensor& destination, const Operand& source);
void fill(const Tensor& destination, double value);

// An integer destination refuses a floating result.
void operator+=(const Tensor& destination, const Operand& source);
void operator-=(const Tensor& destination, const Operand& source);
void operator*=(const Tensor& destination, const Operand& source);
void operator/=(const Tensor& destination, const Operand& source);

}  // namespace weft
