#include "weft/ops/elementwise.h"

#include "ops/formula.h"
#include "ops/shared.h"

namespace weft {

using namespace ops;

#define WEFT_UNARY(name) \
  Tensor name(const Tensor& x) { return apply_formula(Formula::name, {x}); }
#define WEFT_BINARY(name, run) \
  Tensor name(const Operand& a, const Operand& b) { return run(Formula::name, {a, b}); }

WEFT_UNARY(negative)
WEFT_UNARY(abs)
WEFT_UNARY(sign)
WEFT_UNARY(square)
WEFT_UNARY(sqrt)
WEFT_UNARY(rsqrt)
WEFT_UNARY(exp)
WEFT_UNARY(log)
WEFT_UNARY(sin)
WEFT_UNARY(cos)
WEFT_UNARY(tanh)
WEFT_UNARY(erf)
WEFT_UNARY(sigmoid)
WEFT_UNARY(softplus)
WEFT_UNARY(relu)
WEFT_UNARY(gelu)
WEFT_UNARY(gelu_tanh)
WEFT_UNARY(silu)
WEFT_BINARY(add, apply_formula)
WEFT_BINARY(subtract, apply_formula)
WEFT_BINARY(multiply, apply_formula)
WEFT_BINARY(divide, apply_formula)
WEFT_BINARY(pow, apply_formula)
WEFT_BINARY(maximum, apply_formula)
WEFT_BINARY(minimum, apply_formula)
WEFT_BINARY(equal, test_formula)
WEFT_BINARY(not_equal, test_formula)
WEFT_BINARY(less, test_formula)
WEFT_BINARY(less_equal, test_formula)

#undef WEFT_BINARY
#undef WEFT_UNARY

Tensor greater(const Operand& a, const Operand& b) { return less(b, a); }
Tensor greater_equal(const Operand& a, const Operand& b) { return less_equal(b, a); }
Tensor isfinite(const Tensor& x) { return test_formula(Formula::is_finite, {x}); }

Tensor floor(const Tensor& x) {
  check_not_quantized("floor", x.dtype());
  return is_floating(x.dtype()) ? apply_formula(Formula::floor, {x}) : clone(x);
}

Tensor leaky_relu(const Tensor& x, double slope) {
  return apply_formula(Formula::leaky_relu, {x, slope});
}

Tensor elu(const Tensor& x, double alpha) { return apply_formula(Formula::elu, {x, alpha}); }

Tensor activate(const Tensor& x, Activation activation) {
  return activation == Activation::none ? x : apply_formula(activation_formula(activation), {x});
}

Tensor clamp(const Tensor& x, const Operand& low, const Operand& high) {
  if (!any_tracked(x, low.tensor, high.tensor)) return minimum(maximum(x, low), high);
  const Tensor raised = where(x < low, low, x);
  return where(raised > high, high, raised);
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
