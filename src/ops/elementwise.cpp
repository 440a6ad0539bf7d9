#include "weft/ops/elementwise.h"

#include <numbers>

#include "core/formulas.h"
#include "ops/shared.h"
#include "weft/ops/gated.h"

namespace weft {

using namespace ops;

#define WEFT_UNARY(name) \
  Tensor name(const Tensor& x) { return apply_formula(Formula::name, {x}); }
#define WEFT_BINARY(name) \
  Tensor name(const Operand& a, const Operand& b) { return apply_formula(Formula::name, {a, b}); }
#define WEFT_GATED(name) \
  Tensor name(const Tensor& a, const Tensor& b) { return apply_formula(Formula::name, {a, b}); }

WEFT_UNARY(negative)
WEFT_UNARY(abs)
WEFT_UNARY(sign)
WEFT_UNARY(square)
WEFT_UNARY(sqrt)
WEFT_UNARY(rsqrt)
WEFT_UNARY(cbrt)
WEFT_UNARY(exp)
WEFT_UNARY(exp2)
WEFT_UNARY(expm1)
WEFT_UNARY(log)
WEFT_UNARY(log2)
WEFT_UNARY(log10)
WEFT_UNARY(log1p)
WEFT_UNARY(sin)
WEFT_UNARY(cos)
WEFT_UNARY(tan)
WEFT_UNARY(sinc)
WEFT_UNARY(asin)
WEFT_UNARY(acos)
WEFT_UNARY(atan)
WEFT_UNARY(sinh)
WEFT_UNARY(cosh)
WEFT_UNARY(tanh)
WEFT_UNARY(asinh)
WEFT_UNARY(acosh)
WEFT_UNARY(atanh)
WEFT_UNARY(erf)
WEFT_UNARY(sigmoid)
WEFT_UNARY(softplus)
WEFT_UNARY(relu)
WEFT_UNARY(gelu)
WEFT_UNARY(gelu_tanh)
WEFT_UNARY(gelu_quick)
WEFT_UNARY(silu)
WEFT_UNARY(hard_sigmoid)
WEFT_UNARY(hard_swish)
WEFT_BINARY(add)
WEFT_BINARY(subtract)
WEFT_BINARY(multiply)
WEFT_BINARY(divide)
WEFT_BINARY(floor_divide)
WEFT_BINARY(remainder)
WEFT_BINARY(fmod)
WEFT_BINARY(hypot)
WEFT_BINARY(maximum)
WEFT_BINARY(minimum)
WEFT_BINARY(fmax)
WEFT_BINARY(fmin)
WEFT_BINARY(heaviside)
WEFT_BINARY(copysign)
WEFT_BINARY(logaddexp)
WEFT_BINARY(logaddexp2)
WEFT_BINARY(atan2)
WEFT_GATED(glu)
WEFT_GATED(reglu)
WEFT_GATED(geglu)
WEFT_GATED(geglu_erf)
WEFT_GATED(geglu_quick)
WEFT_GATED(swiglu)

#undef WEFT_GATED
#undef WEFT_BINARY
#undef WEFT_UNARY

Tensor positive(const Tensor& x) { return apply_formula(Formula::copy, {x}); }
Tensor reciprocal(const Tensor& x) { return divide(1, x); }
Tensor deg2rad(const Tensor& x) { return x * (std::numbers::pi / 180); }
Tensor rad2deg(const Tensor& x) { return x * (180 / std::numbers::pi); }
Tensor step(const Tensor& x) { return heaviside(x, 0); }

std::pair<Tensor, Tensor> divmod(const Operand& a, const Operand& b) {
  return {floor_divide(a, b), remainder(a, b)};
}

Tensor pow(const Operand& base, const Operand& exponent) {
  const Tensor& x = base.tensor;
  if (x.defined() && !exponent.tensor.defined() && !exponent.is_complex) {
    if (is_floating(x.dtype())) {  // NumPy's operator takes the same short cuts
      if (exponent.number == 2) return square(x);
      if (exponent.number == 0.5) return sqrt(x);
      if (exponent.number == -1) return reciprocal(x);
    } else if (!is_complex(x.dtype()) && exponent.is_integer && exponent.number < 0) {
      fail<ArgumentError>("pow", "integers of {} cannot be raised to the negative power {}",
                          x.dtype(), exponent.number);
    }
  }
  return apply_formula(Formula::pow, {base, exponent});
}

Tensor float_power(const Operand& base, const Operand& exponent) {
  const auto in_widest = [](const Operand& operand) -> Operand {
    const Tensor& x = operand.tensor;
    if (!x.defined()) return operand;
    const DType widest = x.device().is_cpu() ? DType::f64 : DType::f32;
    return cast(x, promote(x.dtype(), widest));
  };
  return pow(in_widest(base), in_widest(exponent));
}

Tensor leaky_relu(const Tensor& x, double slope) {
  return apply_formula(Formula::leaky_relu, {x, slope});
}

Tensor elu(const Tensor& x, double alpha) { return apply_formula(Formula::elu, {x, alpha}); }

Tensor activate(const Tensor& x, Activation activation) {
  return activation == Activation::none ? x : apply_formula(activation_formula(activation), {x});
}

Tensor clamp(const Tensor& x, const Operand& low, const Operand& high) {
  return apply_formula(Formula::clamp, {x, low, high});
}

Tensor multiply_add(const Operand& a, const Operand& b, const Operand& c) {
  return apply_formula(Formula::multiply_add, {a, b, c});
}

Tensor where(const Tensor& condition, const Operand& a, const Operand& b) {
  // A boolean takes no part in promotion, and survives conversion to any dtype.
  const Tensor flags = condition.dtype() == DType::boolean ? condition : condition != 0;
  return apply_formula(Formula::where, {flags, a, b});
}

}  // namespace weft
