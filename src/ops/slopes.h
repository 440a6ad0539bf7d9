// The derivative of every elementwise formula.
#pragma once

#include <array>
#include <string_view>

#include "core/formulas.h"
#include "weft/tensor.h"

namespace weft::ops {

/// A formula's operands a, b and c, and its result y.
using FormulaPoint = std::array<Operand, 4>;
constexpr int formula_result = 3;

/// The derivative for one operand, which serves backward and forward mode alike.
struct Slope {
  /// g times the derivative at the point. Null if the derivative is zero.
  Tensor (*times)(const FormulaPoint& point, const Tensor& g) = nullptr;
  /// Which entries of the point it reads, so that no others are saved.
  std::array<bool, 4> reads{};
};

Slope slope_of(Formula formula, int operand);

}  // namespace weft::ops
