#include "ops/formula.h"

#include <cmath>

#include "core/complex_formulas.h"
#include "core/deferral.h"
#include "ops/complex_slopes.h"
#include "ops/shared.h"

namespace weft::ops {
namespace {

/// Whether an operand is anything but an integer that arithmetic in `compute` cannot hold.
bool number_fits(const Operand& operand, DType compute) {
  if (!operand.is_integer || !is_integer(compute)) return true;
  const int bits = 8 * static_cast<int>(byte_size(compute)) - (is_signed(compute) ? 1 : 0);
  const bool negative = operand.number < 0;
  if (negative && !is_signed(compute)) return false;
  return bits == 64 || (negative ? ~operand.integer_bits : operand.integer_bits) >> bits == 0;
}

void check_numbers_fit(Formula formula, std::span<const Operand> operands, DType compute) {
  for (const Operand& operand : operands) {
    if (number_fits(operand, compute)) continue;
    fail<ArgumentError>(formula_info(formula).name, "the number {}{} is outside the range of {}",
                        operand.number < 0 ? "-" : "",
                        operand.number < 0 ? 0 - operand.integer_bits : operand.integer_bits,
                        compute);
  }
}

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
  if (is_complex(dtype)) complex_compute(formula, operands, dtype, dtype);  // even with no elements
  Tensor result = Tensor::empty(shape, result_dtype, first->device());
  check_numbers_fit(formula, operands, compute_dtype(dtype));
  compute_fresh(formula, operands, compute_dtype(dtype), result);
  return result;
}

Slope slope_in(DType dtype, Formula formula, size_t operand) {
  return (is_complex(dtype) ? complex_slope_of : slope_of)(formula, static_cast<int>(operand));
}

/// `numbers` holds the operands that are not tensors.
void formula_backward(Formula formula, DType dtype, const FormulaPoint& numbers, Backward& pass) {
  FormulaPoint point = numbers;
  for (int entry = 0; entry <= formula_result; ++entry) point[entry].tensor = pass.saved(entry);
  if (is_complex(dtype)) point = adjoint_point(formula, point);
  for (int operand = 0; operand < pass.input_count(); ++operand) {
    const Slope slope = slope_in(dtype, formula, operand);
    if (!pass.wants(operand) || slope.times == nullptr) continue;
    pass.give(operand, sum_to(slope.times(point, pass.gradient()), pass.shape(operand)));
  }
}

Tensor formula_tangent(Formula formula, DType dtype, const FormulaPoint& point,
                       const Tensors& tangents) {
  Tensor total;
  for (size_t operand = 0; operand < tangents.size(); ++operand) {
    const Slope slope = slope_in(dtype, formula, operand);
    if (!tangents[operand].defined() || slope.times == nullptr) continue;
    const Tensor term = slope.times(point, tangents[operand]);
    total = total.defined() ? total + term : term;
  }
  return total.defined() ? broadcast_to(total, point[formula_result].tensor.shape()) : total;
}

Tensor record_formula(Formula formula, DType dtype, std::span<const Operand> operands,
                      const Tensor& result) {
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
    const Slope slope = slope_in(dtype, formula, operand);
    for (size_t entry = 0; entry < point.size(); ++entry) {
      if (slope.reads[entry]) rule.saved[entry] = point[entry].tensor;
    }
  }
  rule.backward = [=](Backward& pass) { formula_backward(formula, dtype, numbers, pass); };
  rule.tangent = [&](const Tensors& tangents) {
    return formula_tangent(formula, dtype, point, tangents);
  };
  return record(result, std::move(rule));
}

}  // namespace

void map_into(const Tensor& out, Formula formula, std::span<const Operand> operands,
              DType compute) {
  check_numbers_fit(formula, operands, compute);
  compute_at_once(formula, operands, compute, out);
}

DType common_dtype(std::span<const Operand> operands, FormulaDomain domain) {
  DType dtype = DType::boolean;
  bool needs_real = domain == FormulaDomain::real;
  bool has_number = false;
  bool needs_complex = false;
  for (const Operand& operand : operands) {
    if (operand.tensor.defined()) {
      dtype = promote(dtype, operand.tensor.dtype());
    } else {
      has_number = true;
      needs_real |= !operand.is_integer;
      needs_complex |= operand.is_complex;
    }
  }
  if (needs_complex || is_complex(dtype)) return complex_dtype(dtype);
  if (needs_real && !is_floating(dtype)) return DType::f32;
  return has_number && dtype == DType::boolean ? DType::i32 : dtype;
}

Tensor apply_formula(Formula formula, std::initializer_list<Operand> list) {
  const std::span operands(list.begin(), list.size());
  const DType dtype = common_dtype(operands, formula_info(formula).domain);
  Tensor result =
      evaluate(formula, operands, dtype, formula == Formula::abs ? real_dtype(dtype) : dtype);
  for (const Operand& operand : operands) {
    if (any_tracked(operand.tensor)) return record_formula(formula, dtype, operands, result);
  }
  return result;
}

Tensor test_formula(Formula formula, std::initializer_list<Operand> list) {
  std::vector<Operand> operands(list);
  DType dtype = common_dtype(operands, formula_info(formula).domain);
  // An integer beyond the dtype's range compares with every element as an infinity does.
  for (Operand& operand : operands) {
    if (number_fits(operand, compute_dtype(dtype))) continue;
    operand = std::copysign(HUGE_VAL, operand.number);
    dtype = DType::f32;
  }
  return evaluate(formula, operands, dtype, DType::boolean);
}

}  // namespace weft::ops
