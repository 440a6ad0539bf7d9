#include "weft/ops/elementwise.h"

#include <optional>

#include "core/formulas.h"
#include "ops/shared.h"
#include "ops/slopes.h"

namespace weft {
namespace ops {
namespace {

/// Checks the operands, and returns the formula's values as `result_dtype`.
Tensor evaluate(Formula formula, std::span<const Operand> operands, DType dtype,
                DType result_dtype) {
  const std::string_view op = formula_info(formula).name;
  const Tensor* first = nullptr;
  Shape shape;
  for (const Operand& operand : operands) {
    const Tensor& tensor = operand.tensor;
    if (!tensor.defined()) continue;
    if (first == nullptr) first = &tensor;
    check_device(op, *first, tensor);
    check_not_quantized(op, tensor.dtype());
    try {
      shape = broadcast_shapes(shape, tensor.shape());
    } catch (const ShapeError&) {
      fail<ShapeError>(op, "shapes {} and {} do not broadcast", shape, tensor.shape());
    }
  }
  if (first == nullptr) fail<ArgumentError>(op, "at least one operand must be a tensor");
  Tensor result = Tensor::empty(shape, result_dtype, first->device());
  map_into(result, formula, operands, compute_dtype(dtype));
  return result;
}

/// `numbers` holds the operands that are not tensors.
void formula_backward(Formula formula, const FormulaPoint& numbers, Backward& pass) {
  FormulaPoint point = numbers;
  for (int entry = 0; entry <= formula_result; ++entry) point[entry].tensor = pass.saved(entry);
  for (int operand = 0; operand < pass.input_count(); ++operand) {
    const Slope slope = slope_of(formula, operand);
    if (!pass.wants(operand) || slope.times == nullptr) continue;
    pass.give(operand, sum_to(slope.times(point, pass.gradient()), pass.shape(operand)));
  }
}

Tensor formula_tangent(Formula formula, const FormulaPoint& point, const Tensors& tangents) {
  Tensor total;
  for (size_t operand = 0; operand < tangents.size(); ++operand) {
    const Slope slope = slope_of(formula, static_cast<int>(operand));
    if (!tangents[operand].defined() || slope.times == nullptr) continue;
    const Tensor term = slope.times(point, tangents[operand]);
    total = total.defined() ? total + term : term;
  }
  return total.defined() ? broadcast_to(total, point[formula_result].tensor.shape()) : total;
}

Tensor record_formula(Formula formula, std::span<const Operand> operands, const Tensor& result) {
  FormulaPoint point = {0, 0, 0, result};
  FormulaPoint numbers = {0, 0, 0, 0};
  autograd::Rule rule{.op = formula_info(formula).name, .saved = Tensors(point.size())};
  for (size_t operand = 0; operand < operands.size(); ++operand) {
    point[operand] = operands[operand];
    if (!operands[operand].tensor.defined()) numbers[operand] = operands[operand];
    rule.inputs.push_back(operands[operand].tensor);
  }
  for (size_t operand = 0; operand < operands.size(); ++operand) {
    if (!needs_grad(operands[operand].tensor)) continue;
    const Slope slope = slope_of(formula, static_cast<int>(operand));
    for (size_t entry = 0; entry < point.size(); ++entry) {
      if (slope.reads[entry]) rule.saved[entry] = point[entry].tensor;
    }
  }
  rule.backward = [formula, numbers](Backward& pass) { formula_backward(formula, numbers, pass); };
  rule.tangent = [&](const Tensors& tangents) { return formula_tangent(formula, point, tangents); };
  return record(result, std::move(rule));
}

Tensor test_formula(Formula formula, std::initializer_list<Operand> list) {
  const std::span operands(list.begin(), list.size());
  return evaluate(formula, operands, common_dtype(operands, formula_info(formula).domain),
                  DType::boolean);
}

}  // namespace

void map_into(const Tensor& out, Formula formula, std::span<const Operand> operands,
              DType compute) {
  if (out.numel() == 0) return;
  std::array<Operand, 3> shaped = {0, 0, 0};
  for (size_t i = 0; i < operands.size(); ++i) {
    const Tensor& tensor = operands[i].tensor;
    const bool fits = !tensor.defined() || tensor.shape() == out.shape();
    shaped[i] = fits ? operands[i] : view::broadcast(tensor, out.shape());
  }
  backend_of(out).elementwise(formula, {shaped.data(), operands.size()}, compute, out);
}

DType common_dtype(std::span<const Operand> operands, FormulaDomain domain) {
  DType dtype = DType::boolean;
  bool needs_real = domain == FormulaDomain::real;
  bool has_number = false;
  for (const Operand& operand : operands) {
    if (operand.tensor.defined()) {
      dtype = promote(dtype, operand.tensor.dtype());
    } else {
      has_number = true;
      needs_real |= !operand.is_integer;
    }
  }
  if (needs_real && !is_floating(dtype)) return DType::f32;
  return has_number && dtype == DType::boolean ? DType::i32 : dtype;
}

Tensor apply_formula(Formula formula, std::initializer_list<Operand> list) {
  const std::span operands(list.begin(), list.size());
  const DType dtype = common_dtype(operands, formula_info(formula).domain);
  Tensor result = evaluate(formula, operands, dtype, dtype);
  for (const Operand& operand : operands) {
    if (any_tracked(operand.tensor)) return record_formula(formula, operands, result);
  }
  return result;
}

}  // namespace ops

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
