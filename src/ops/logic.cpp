// Tests, comparisons, and the ops on truth values and bits.
#include <cmath>

#include "ops/formula.h"
#include "ops/shared.h"
#include "weft/ops/reduce.h"

namespace weft {

using namespace ops;

namespace {

Operand truth_value(const Operand& operand) {
  const Tensor& x = operand.tensor;
  if (!x.defined()) return operand.number != 0 || operand.imaginary != 0;
  return x.dtype() == DType::boolean ? x : x != 0;
}

Tensor apply_to_integers(Formula formula, std::initializer_list<Operand> operands) {
  const DType dtype = common_dtype({operands.begin(), operands.size()}, FormulaDomain::integer);
  if (dtype != DType::boolean && !is_integer(dtype)) {
    fail<ArgumentError>(formula_info(formula).name, "it takes integers or booleans, not {}", dtype);
  }
  return apply_formula(formula, operands);
}

/// The same for a formula whose results outgrow a boolean.
Tensor apply_to_numbers(Formula formula, const Operand& a, const Operand& b) {
  const Operand operands[] = {a, b};
  if (common_dtype(operands, FormulaDomain::integer) != DType::boolean) {
    return apply_to_integers(formula, {a, b});
  }
  return apply_formula(formula, {cast(a.tensor, DType::i8), b});
}

bool are_all_set(const Tensor& flags) { return flags.numel() == 0 || min(flags).item<bool>(); }

}  // namespace

Tensor isfinite(const Tensor& x) { return test_formula(Formula::is_finite, {x}); }
Tensor isnan(const Tensor& x) { return test_formula(Formula::is_nan, {x}); }
Tensor isinf(const Tensor& x) { return test_formula(Formula::is_infinite, {x}); }
Tensor isposinf(const Tensor& x) { return x >= HUGE_VAL; }
Tensor isneginf(const Tensor& x) { return x <= -HUGE_VAL; }
Tensor signbit(const Tensor& x) { return test_formula(Formula::signbit, {x}); }

Tensor equal(const Operand& a, const Operand& b) { return test_formula(Formula::equal, {a, b}); }
Tensor not_equal(const Operand& a, const Operand& b) {
  return test_formula(Formula::not_equal, {a, b});
}
Tensor less(const Operand& a, const Operand& b) { return test_formula(Formula::less, {a, b}); }
Tensor less_equal(const Operand& a, const Operand& b) {
  return test_formula(Formula::less_equal, {a, b});
}
Tensor greater(const Operand& a, const Operand& b) { return less(b, a); }
Tensor greater_equal(const Operand& a, const Operand& b) { return less_equal(b, a); }

Tensor logical_not(const Tensor& x) { return x == 0; }
Tensor logical_and(const Operand& a, const Operand& b) {
  return test_formula(Formula::bitwise_and, {truth_value(a), truth_value(b)});
}
Tensor logical_or(const Operand& a, const Operand& b) {
  return test_formula(Formula::bitwise_or, {truth_value(a), truth_value(b)});
}
Tensor logical_xor(const Operand& a, const Operand& b) {
  return test_formula(Formula::bitwise_xor, {truth_value(a), truth_value(b)});
}

Tensor bitwise_not(const Tensor& x) {
  return x.dtype() == DType::boolean ? logical_not(x)
                                     : apply_to_integers(Formula::bitwise_not, {x});
}
Tensor bitwise_and(const Operand& a, const Operand& b) {
  return apply_to_integers(Formula::bitwise_and, {a, b});
}
Tensor bitwise_or(const Operand& a, const Operand& b) {
  return apply_to_integers(Formula::bitwise_or, {a, b});
}
Tensor bitwise_xor(const Operand& a, const Operand& b) {
  return apply_to_integers(Formula::bitwise_xor, {a, b});
}
Tensor left_shift(const Operand& x, const Operand& count) {
  return apply_to_numbers(Formula::left_shift, x, count);
}
Tensor right_shift(const Operand& x, const Operand& count) {
  return apply_to_numbers(Formula::right_shift, x, count);
}
Tensor gcd(const Operand& a, const Operand& b) { return apply_to_integers(Formula::gcd, {a, b}); }
Tensor lcm(const Operand& a, const Operand& b) { return apply_to_integers(Formula::lcm, {a, b}); }

Tensor isclose(const Operand& a, const Operand& b, const CloseOptions& options) {
  const NoGrad untracked;
  const Tensor same = a == b;
  const Operand operands[] = {a, b};
  DType dtype = compute_dtype(common_dtype(operands, FormulaDomain::any));
  if (is_integer(dtype)) dtype = same.device().is_cpu() ? DType::f64 : DType::f32;
  const auto as_inexact = [&](const Operand& operand) {
    if (operand.tensor.defined()) return cast(operand.tensor, dtype);
    Tensor number = Tensor::empty({}, dtype, same.device());
    map_into(number, Formula::copy, {operand});
    return number;
  };
  const Tensor x = as_inexact(a);
  const Tensor y = as_inexact(b);
  const Tensor within = abs(x - y) <= multiply_add(abs(y), options.rtol, options.atol);
  const Tensor close = same | (within & isfinite(y));
  return options.equal_nan ? close | (isnan(x) & isnan(y)) : close;
}

bool allclose(const Operand& a, const Operand& b, const CloseOptions& options) {
  return are_all_set(isclose(a, b, options));
}

bool array_equal(const Tensor& a, const Tensor& b, bool equal_nan) {
  if (a.shape() != b.shape()) return false;
  return are_all_set(equal_nan ? (a == b) | (isnan(a) & isnan(b)) : a == b);
}

}  // namespace weft
