// The scalar formula of every elementwise op. Both back ends are made from this table.
#pragma once

#include <string_view>

#include "weft/activation.h"

// ROW(name, operand count, domain, expression)
//
// An expression is both C++ and WGSL. Its operands a, b and c and its result have the type T, and
// it calls WGSL's built-ins (select(if_false, if_true, condition) among them) and the functions
// that each back end supplies, in cpu/formulas/ and gpu/kernels/include/math/. Wrap every constant
// in T(…). The domain is `real` for floating point, `integer`, or `any` for both.
// clang-format off
#define WEFT_FORMULAS(ROW)                                                                         \
  ROW(conj,          1, any,  a)                                                                   \
  ROW(copy,          1, any,  a)                                                                   \
  ROW(negative,      1, any,  negated(a))                                                          \
  ROW(abs,           1, any,  abs(a))                                                              \
  ROW(sign,          1, any,  select(WEFT_FLAG(a > T(0)) - WEFT_FLAG(a < T(0)), a, is_nan(a)))     \
  ROW(square,        1, any,  a * a)                                                               \
  ROW(sqrt,          1, real, sqrt(a))                                                             \
  ROW(rsqrt,         1, real, T(1) / sqrt(a))                                                      \
  ROW(cbrt,          1, real, cube_root(a))                                                        \
  ROW(add,           2, any,  a + b)                                                               \
  ROW(subtract,      2, any,  a - b)                                                               \
  ROW(multiply,      2, any,  a * b)                                                               \
  ROW(divide,        2, real, a / b)                                                               \
  ROW(floor_divide,  2, any,  floor_quotient(a, b))                                                \
  ROW(remainder,     2, any,  floor_remainder(a, b))                                               \
  ROW(fmod,          2, any,  truncated_remainder(a, b))                                           \
  ROW(pow,           2, any,  power(a, b))                                                         \
  ROW(hypot,         2, real, hypotenuse(a, b))                                                    \
  ROW(maximum,       2, any,  larger(a, b))                                                        \
  ROW(minimum,       2, any,  smaller(a, b))                                                       \
  ROW(fmax,          2, any,  select(select(larger(a, b), b, is_nan(a)), a, is_nan(b)))            \
  ROW(fmin,          2, any,  select(select(smaller(a, b), b, is_nan(a)), a, is_nan(b)))           \
  ROW(heaviside,     2, real, select(select(WEFT_FLAG(a > T(0)), b, a == T(0)), a, is_nan(a)))     \
  ROW(clamp,         3, any,  smaller(larger(a, b), c))                                            \
  ROW(where,         3, any,  select(b, c, a == T(0)))                                             \
  ROW(multiply_add,  3, any,  a * b + c)                                                           \
  /* Rounding, and the parts of a floating-point number */                                         \
  ROW(floor,         1, real, floor(a))                                                            \
  ROW(ceil,          1, real, ceil(a))                                                             \
  ROW(trunc,         1, real, trunc(a))                                                            \
  ROW(rint,          1, real, round(a))                                                            \
  /* to a multiple of c / b */                                                                     \
  ROW(round,         3, real, select(a, exact_quotient(round(exact_quotient(a * b, c)) * c, b),    \
                                     is_finite(a * b)))                                            \
  ROW(modf,          1, real, with_sign_of(select(a - trunc(a), T(0), is_infinite(a)), a))         \
  ROW(frexp,         1, real, binary_fraction(a))                                                  \
  ROW(frexp_exponent, 1, real, binary_exponent(a))                                                 \
  ROW(ldexp,         2, real, times_two_to(a, b))                                                  \
  ROW(copysign,      2, real, with_sign_of(a, b))                                                  \
  ROW(nextafter,     2, real, next_after(a, b))                                                    \
  ROW(replace_nan,   2, real, select(a, b, is_nan(a)))                                             \
  ROW(replace_infinite, 3, real, select(a, select(b, c, has_sign_bit(a)), is_infinite(a)))         \
  /* Exponentials and logarithms */                                                                \
  ROW(exp,           1, real, precise_exp(a))                                                      \
  ROW(exp2,          1, real, precise_exp2(a))                                                     \
  ROW(expm1,         1, real, expm1(a))                                                            \
  ROW(log,           1, real, precise_log(a))                                                      \
  ROW(log2,          1, real, precise_log2(a))                                                     \
  ROW(log10,         1, real, precise_log10(a))                                                    \
  ROW(log1p,         1, real, log1p(a))                                                            \
  ROW(logaddexp,     2, real, larger(a, b) + log1p(precise_exp(WEFT_SHORTFALL(a, b))))             \
  ROW(logaddexp2,    2, real, larger(a, b) + log1p(precise_exp2(WEFT_SHORTFALL(a, b))) *           \
                                             T(1.4426950408889634))                                \
  /* Trigonometric and hyperbolic functions */                                                     \
  ROW(sin,           1, real, precise_sin(a))                                                      \
  ROW(cos,           1, real, precise_cos(a))                                                      \
  ROW(tan,           1, real, precise_tan(a))                                                      \
  ROW(sinc,          1, real, normalized_sinc(a))                                                  \
  ROW(asin,          1, real, precise_asin(a))                                                     \
  ROW(acos,          1, real, precise_acos(a))                                                     \
  ROW(atan,          1, real, precise_atan(a))                                                     \
  ROW(atan2,         2, real, precise_atan2(a, b))                                                 \
  ROW(sinh,          1, real, precise_sinh(a))                                                     \
  ROW(cosh,          1, real, precise_cosh(a))                                                     \
  ROW(tanh,          1, real, precise_tanh(a))                                                     \
  ROW(asinh,         1, real, precise_asinh(a))                                                    \
  ROW(acosh,         1, real, precise_acosh(a))                                                    \
  ROW(atanh,         1, real, precise_atanh(a))                                                    \
  /* Tests, which give 0 or 1 */                                                                   \
  ROW(is_finite,     1, real, WEFT_FLAG(is_finite(a)))                                             \
  ROW(is_infinite,   1, real, WEFT_FLAG(is_infinite(a)))                                           \
  ROW(is_nan,        1, real, WEFT_FLAG(is_nan(a)))                                                \
  ROW(signbit,       1, real, WEFT_FLAG(has_sign_bit(a)))                                          \
  ROW(equal,         2, any,  WEFT_FLAG(a == b))                                                   \
  ROW(not_equal,     2, any,  select(T(1), T(0), a == b))                                          \
  ROW(less,          2, any,  WEFT_FLAG(a < b))                                                    \
  ROW(less_equal,    2, any,  WEFT_FLAG(a <= b))                                                   \
  /* Integers */                                                                                   \
  ROW(bitwise_not,   1, integer, ~a)                                                               \
  ROW(bitwise_and,   2, integer, a & b)                                                            \
  ROW(bitwise_or,    2, integer, a | b)                                                            \
  ROW(bitwise_xor,   2, integer, a ^ b)                                                            \
  ROW(left_shift,    2, integer, shifted_left(a, b))                                               \
  ROW(right_shift,   2, integer, shifted_right(a, b))                                              \
  ROW(gcd,           2, integer, greatest_divisor(a, b))                                           \
  ROW(lcm,           2, integer, least_multiple(a, b))                                             \
  /* Activations */                                                                                \
  ROW(erf,           1, real, erf(a))                                                              \
  ROW(sigmoid,       1, real, logistic(a))                                                         \
  ROW(softplus,      1, real, larger(a, T(0)) + log1p(precise_exp(-abs(a))))                       \
  ROW(relu,          1, any,  WEFT_RELU(a))                                                        \
  ROW(gelu,          1, real, a * WEFT_NORMAL_CDF(a))                                              \
  ROW(gelu_tanh,     1, real, a * WEFT_GELU_GATE(a))                                               \
  ROW(gelu_quick,    1, real, a * logistic(T(1.702) * a))                                          \
  ROW(silu,          1, real, a * logistic(a))                                                     \
  ROW(hard_sigmoid,  1, real, WEFT_HARD_GATE(a))                                                   \
  ROW(hard_swish,    1, real, a * WEFT_HARD_GATE(a))                                               \
  ROW(leaky_relu,    2, real, select(a * b, a, a > T(0)))                                          \
  ROW(elu,           2, real, select(b * expm1(a), a, a > T(0)))                                   \
  /* b times the activation's slope at a */                                                        \
  ROW(relu_backward, 2, real, select(T(0), b, a > T(0)))                                           \
  ROW(gelu_backward, 2, real, b * (WEFT_NORMAL_CDF(a) + a * T(0.3989422804014327) *                \
                                                        precise_exp(T(-0.5) * a * a)))             \
  ROW(gelu_tanh_backward, 2, real, b * WEFT_GELU_GATE(a) *                                         \
        (T(1) + (T(1) - WEFT_GELU_GATE(a)) * a *                                                   \
                (T(1.5957691216057308) + T(0.21406444881780076) * a * a)))                         \
  ROW(silu_backward, 2, real, b * logistic(a) * (T(1) + a * (T(1) - logistic(a))))                 \
  /* b times an activation of a */                                                                 \
  ROW(glu,           2, real, logistic(a) * b)                                                     \
  ROW(reglu,         2, real, WEFT_RELU(a) * b)                                                    \
  ROW(geglu,         2, real, a * WEFT_GELU_GATE(a) * b)                                           \
  ROW(geglu_erf,     2, real, a * WEFT_NORMAL_CDF(a) * b)                                          \
  ROW(geglu_quick,   2, real, a * logistic(T(1.702) * a) * b)                                      \
  ROW(swiglu,        2, real, a * logistic(a) * b)                                                 \
  /* c times swiglu's slope along a */                                                             \
  ROW(swiglu_backward, 3, real, c * b * logistic(a) * (T(1) + a * (T(1) - logistic(a))))

#define WEFT_FLAG(condition) select(T(0), T(1), condition)
// NVIDIA turns the plain choice into a maximum, which loses NaN.
#define WEFT_RELU(x) select(select(x, T(0), (x) < T(0)), x, is_nan(x))
// The smaller less the larger, which is 0 for equal infinities too.
#define WEFT_SHORTFALL(x, y) select(-abs((x) - (y)), T(0), (x) == (y))
#define WEFT_HARD_GATE(x) smaller(WEFT_RELU((x) + T(3)) * T(0.16666666666666667), T(1))
#define WEFT_NORMAL_CDF(x) (T(0.5) + T(0.5) * erf((x) * T(0.7071067811865476)))
// (1 + tanh(u)) / 2 is logistic(2u), which cannot overflow.
#define WEFT_GELU_GATE(x) logistic((x) * (T(1.5957691216057308) + T(0.07135481627260025) * (x) * (x)))
// clang-format on

namespace weft {

enum class Formula {
#define WEFT_ROW(name, ...) name,
  WEFT_FORMULAS(WEFT_ROW)
#undef WEFT_ROW
};

enum class FormulaDomain { any, real, integer };

struct FormulaInfo {
  std::string_view name;
  int operands;
  FormulaDomain domain;
  std::string_view expression;
};

const FormulaInfo& formula_info(Formula formula);

/// Activation::none gives Formula::copy.
Formula activation_formula(Activation activation);
/// Not for Activation::none.
Formula activation_backward_formula(Activation activation);

}  // namespace weft
