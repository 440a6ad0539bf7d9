// How a formula becomes an op. shared.h declares apply_formula and map_into, which most ops use.
#pragma once

#include <initializer_list>

#include "core/formulas.h"
#include "weft/tensor.h"

namespace weft::ops {

/// A formula that gives 0 or 1, as a checked op with a boolean result.
Tensor test_formula(Formula formula, std::initializer_list<Operand> operands);

}  // namespace weft::ops
