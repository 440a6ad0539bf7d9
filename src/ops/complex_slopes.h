// The derivatives of formulas at complex points.
#pragma once

#include "ops/slopes.h"

namespace weft::ops {

/// As slope_of: the result's tangent from an operand's. Of a real result, it is the real part.
Slope complex_slope_of(Formula formula, int operand);

/// The point at which those slopes give gradients instead.
FormulaPoint adjoint_point(Formula formula, FormulaPoint point);

}  // namespace weft::ops
