#include "ops/complex_slopes.h"

#include <complex>

#include "ops/shared.h"
#include "weft/ops/complex.h"
#include "weft/ops/creation.h"

namespace weft::ops {
namespace {

std::complex<double> complex_number(const Operand& z) { return {z.number, z.imaginary}; }

Tensor modulus_slope(const FormulaPoint& point, const Tensor& g) {
  return g * conj(sign(point[0].tensor));
}

/// What is left of g at right angles to the operand.
Tensor direction_slope(const FormulaPoint& point, const Tensor& g) {
  const Tensor& unit = point[formula_result].tensor;
  const Tensor size = abs(point[0].tensor);
  return where(size == 0, 0, (g - unit * real(conj(unit) * g)) / where(size == 0, 1, size));
}

Tensor complex_base_slope(const FormulaPoint& point, const Tensor& g) {
  const Operand& exponent = point[1];
  if (exponent.tensor.defined()) {
    return g * exponent * pow(point[0], where(exponent == 0, 1, exponent - 1));
  }
  if (complex_number(exponent) == 0.0) return zeros_like(g);
  return g * exponent * pow(point[0], complex_number(exponent) - 1.0);
}

// 0 to any positive power is 0, so its slope is too.
Tensor complex_exponent_slope(const FormulaPoint& point, const Tensor& g) {
  const Operand& base = point[0];
  const Tensor& y = point[formula_result].tensor;
  if (base.tensor.defined()) return g * y * log(cast(where(base == 0, 1, base), y.dtype()));
  return complex_number(base) == 0.0 ? zeros_like(g) : g * y * std::log(complex_number(base));
}

Tensor complex_asinh_slope(const FormulaPoint& point, const Tensor& g) {
  return g * rsqrt(square(point[0].tensor) + 1);
}

}  // namespace

Slope complex_slope_of(Formula formula, int operand) {
  switch (formula) {
    case Formula::abs:
      return {modulus_slope, {true}};
    case Formula::sign:
      return {direction_slope, {true, false, false, true}};
    case Formula::asinh:
      return {complex_asinh_slope, {true}};
    case Formula::pow:
      if (operand == 0) return {complex_base_slope, {true, true}};
      return {complex_exponent_slope, {true, false, false, true}};
    default:
      return slope_of(formula, operand);
  }
}

// A gradient needs the conjugate of the derivative, which is the derivative at the conjugate.
FormulaPoint adjoint_point(Formula formula, FormulaPoint point) {
  if (formula == Formula::sign) return point;  // its slope is its own adjoint
  if (Tensor& base = point[0].tensor; formula == Formula::pow && base.defined()) {
    base = cast(base, complex_dtype(base.dtype()));  // a negative one must cross the cut too
  }
  for (Operand& entry : point) {
    if (entry.tensor.defined()) entry.tensor = conj(entry.tensor);
    entry.imaginary = -entry.imaginary;
  }
  return point;
}

}  // namespace weft::ops
