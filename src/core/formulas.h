// The scalar formula of every elementwise op. Both back ends are made from this table.
#pragma once

#include <string_view>

#include "weft/activation.h"

// ROW(name, operand count, domain, expression)
//
// An expression is both C++ and WGSL. Its operands a, b and c and its result have the type T, and
// it calls WGSL's built-ins (select(if_false, if_true, condition) among them) and these, which
// each back end supplies: precise_tanh, erf, log1p, expm1, power, logistic, is_nan, is_finite.
// Wrap every constant in T(…). Domain `any` covers integers too; `real` is floating point alone.
// clang-format off
#define WEFT_FORMULAS(ROW)                                                                         \
  ROW(conj,          1, any,  a)                                                                   \
  ROW(copy,          1, any,  a)                                                                   \
  ROW(negative,      1, any,  T(0) - a)                                                            \
  ROW(abs,           1, any,  abs(a))                                                              \
  ROW(sign,          1, any,  select(T(0), T(1), a > T(0)) - select(T(0), T(1), a < T(0)))         \
  ROW(square,        1, any,  a * a)                                                               \
  ROW(floor,         1, real, floor(a))                                                            \
  ROW(sqrt,          1, real, sqrt(a))                                                             \
  ROW(rsqrt,         1, real, T(1) / sqrt(a))                                                      \
  ROW(exp,           1, real, exp(a))                                                              \
  ROW(log,           1, real, log(a))                                                              \
  ROW(sin,           1, real, sin(a))                                                              \
  ROW(cos,           1, real, cos(a))                                                              \
  ROW(tanh,          1, real, precise_tanh(a))                                                     \
  ROW(erf,           1, real, erf(a))                                                              \
  ROW(sigmoid,       1, real, logistic(a))                                                         \
  ROW(softplus,      1, real, max(a, T(0)) + log1p(exp(-abs(a))))                                  \
  ROW(is_finite,     1, real, select(T(0), T(1), is_finite(a)))                                    \
  ROW(relu,          1, any,  select(a, T(0), a < T(0)))                                           \
  ROW(gelu,          1, real, a * WEFT_NORMAL_CDF(a))                                              \
  ROW(gelu_tanh,     1, real, a * WEFT_GELU_GATE(a))                                               \
  ROW(silu,          1, real, a * logistic(a))                                                     \
  ROW(leaky_relu,    2, real, select(a * b, a, a > T(0)))                                          \
  ROW(elu,           2, real, select(b * expm1(a), a, a > T(0)))                                   \
  /* b times the activation's slope at a */                                                        \
  ROW(relu_backward, 2, real, select(T(0), b, a > T(0)))                                           \
  ROW(gelu_backward, 2, real, b * (WEFT_NORMAL_CDF(a) + a * T(0.3989422804014327) *                \
                                                        exp(T(-0.5) * a * a)))                     \
  ROW(gelu_tanh_backward, 2, real, b * WEFT_GELU_GATE(a) *                                         \
        (T(1) + (T(1) - WEFT_GELU_GATE(a)) * a *                                                   \
                (T(1.5957691216057308) + T(0.21406444881780076) * a * a)))                         \
  ROW(silu_backward, 2, real, b * logistic(a) * (T(1) + a * (T(1) - logistic(a))))                 \
  ROW(swiglu,        2, real, a * logistic(a) * b)                                                 \
  /* c times swiglu's slope along a */                                                             \
  ROW(swiglu_backward, 3, real, c * b * logistic(a) * (T(1) + a * (T(1) - logistic(a))))           \
  ROW(add,           2, any,  a + b)                                                               \
  ROW(subtract,      2, any,  a - b)                                                               \
  ROW(multiply,      2, any,  a * b)                                                               \
  ROW(divide,        2, real, a / b)                                                               \
  ROW(pow,           2, real, power(a, b))                                                         \
  ROW(maximum,       2, any,  select(select(b, a, a > b), a, is_nan(a)))                           \
  ROW(minimum,       2, any,  select(select(b, a, a < b), a, is_nan(a)))                           \
  ROW(equal,         2, any,  select(T(0), T(1), a == b))                                          \
  ROW(not_equal,     2, any,  select(T(1), T(0), a == b))                                          \
  ROW(less,          2, any,  select(T(0), T(1), a < b))                                           \
  ROW(less_equal,    2, any,  select(T(0), T(1), a <= b))                                          \
  ROW(where,         3, any,  select(b, c, a == T(0)))                                             \
  ROW(multiply_add,  3, any,  a * b + c)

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

enum class FormulaDomain { any, real };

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
