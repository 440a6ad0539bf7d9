// The formulas that take complex numbers. Both back ends are made from this table.
#pragma once

#include <optional>
#include <span>

#include "core/formulas.h"
#include "weft/tensor.h"

// ROW(name of a Formula, operand count, statements)
//
// The statements are both C++ and WGSL, on the terms of formulas.h. The operands a, b and c and the
// result have the type C, a pair x + iy of T that adds, subtracts and scales as a vector does.
// `let` declares a T and `var` a C. A row calls another as complex_NAME. None overflows on the way
// to a finite result.
// clang-format off
#define WEFT_COMPLEX_FORMULAS(ROW)                                                                 \
  ROW(copy,     1, return a;)                                                                      \
  ROW(conj,     1, return C(a.x, negated(a.y));)                                                   \
  ROW(negative, 1, return C(negated(a.x), negated(a.y));)                                          \
  ROW(abs,      1, return C(hypotenuse(a.x, a.y), T(0));)                                          \
  ROW(sign,     1,                                                                                 \
    let size = larger_part(a.x, a.y);                                                              \
    if (size == T(0) && !is_nan(size)) { return C(T(0), T(0)); }                                   \
    if (is_infinite(a.x) && is_finite(a.y)) { return C(with_sign_of(T(1), a.x), T(0)); }           \
    if (is_infinite(a.y) && is_finite(a.x)) { return C(T(0), with_sign_of(T(1), a.y)); }           \
    var z = a * tamer(a.x, a.y);                                                                   \
    return z / hypotenuse(z.x, z.y);)                                                              \
  ROW(add,      2, return a + b;)                                                                  \
  ROW(subtract, 2, return a - b;)                                                                  \
  ROW(multiply, 2, return C(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);)                        \
  ROW(square,   1, return complex_multiply(a, a);)                                                 \
  ROW(multiply_add, 3, return complex_multiply(a, b) + c;)                                         \
  ROW(where,    3, if (a.x == T(0)) { return c; } return b;)                                       \
  /* Smith's method */                                                                             \
  ROW(divide,   2,                                                                                 \
    let scale = min(T(1), min(tamer(a.x, a.y), tamer(b.x, b.y)));                                  \
    var top = a * scale;                                                                           \
    var bottom = b * scale;                                                                        \
    if (abs(b.x) < abs(b.y)) { top = C(top.y, -top.x); bottom = C(bottom.y, -bottom.x); }          \
    if (bottom.y == T(0)) { return top / select(bottom.x, abs(bottom.x), bottom.x == T(0)); }      \
    let ratio = bottom.y / bottom.x;                                                               \
    return C(top.x + top.y * ratio, top.y - top.x * ratio) / (bottom.x + bottom.y * ratio);)       \
  ROW(sqrt,     1,                                                                                 \
    if (is_infinite(a.y)) { return C(abs(a.y), a.y); }                                             \
    if (is_nan(a.x) || is_nan(a.y)) { return C(a.x + a.y, a.x + a.y); }                            \
    if (a.x == T(0) && a.y == T(0)) { return C(T(0), a.y); }                                       \
    let scale = tamer(a.x, a.y);                                                                   \
    let major = sqrt(T(0.5) * (abs(a.x) * scale + hypotenuse(a.x * scale, a.y * scale))) /         \
                sqrt(scale);                                                                       \
    let minor = T(0.5) * (abs(a.y) / major);                                                       \
    if (a.x < T(0)) { return C(minor, with_sign_of(major, a.y)); }                                 \
    return C(major, with_sign_of(minor, a.y));)                                                    \
  ROW(rsqrt,    1, return complex_divide(C(T(1), T(0)), complex_sqrt(a));)                         \
  ROW(pow,      2,                                                                                 \
    if (b.y == T(0) && b.x == T(0.5)) { return complex_sqrt(a); }                                  \
    if (b.y == T(0) && abs(b.x) <= T(100) && floor(b.x) == b.x) {                                  \
      var result = C(T(1), T(0));                                                                  \
      var factor = a;                                                                              \
      for (var rest = C(abs(b.x), T(0)); rest.x > T(0); rest.x = floor(T(0.5) * rest.x)) {         \
        if (T(2) * floor(T(0.5) * rest.x) != rest.x) { result = complex_multiply(result, factor); }\
        factor = complex_square(factor);                                                           \
      }                                                                                            \
      if (b.x < T(0)) { return complex_divide(C(T(1), T(0)), result); }                            \
      return result;                                                                               \
    }                                                                                              \
    if (a.x == T(0) && a.y == T(0) && b.x > T(0)) { return C(T(0), T(0)); }                        \
    return complex_exp(complex_multiply(b, complex_log(a)));)                                      \
  ROW(rint,     1, return C(round(a.x), round(a.y));)                                              \
  ROW(exp,      1, return C(exp_times(a.x, precise_cos(a.y)), exp_times(a.x, precise_sin(a.y)));)  \
  ROW(exp2,     1, return complex_exp(a * T(0.6931471805599453));)                                 \
  ROW(expm1,    1,                                                                                 \
    if (!(abs(a.x) < T(1))) { return complex_exp(a) - C(T(1), T(0)); }                             \
    let half_sine = precise_sin(T(0.5) * a.y);                                                     \
    return C(expm1(a.x) * precise_cos(a.y) - T(2) * half_sine * half_sine,                         \
             precise_exp(a.x) * precise_sin(a.y));)                                                \
  ROW(log,      1, return C(log_modulus(a.x, a.y), precise_atan2(a.y, a.x));)                      \
  ROW(log2,     1, return complex_log(a) * T(1.4426950408889634);)                                 \
  ROW(log10,    1, return complex_log(a) * T(0.4342944819032518);)                                 \
  ROW(log1p,    1,                                                                                 \
    if (!(larger_part(a.x, a.y) < T(0.5))) { return complex_log(C(T(1) + a.x, a.y)); }             \
    return C(T(0.5) * log1p(a.x * (T(2) + a.x) + a.y * a.y), precise_atan2(a.y, T(1) + a.x));)     \
  ROW(sinh,     1,                                                                                 \
    return C(sinh_times(a.x, precise_cos(a.y)), cosh_times(a.x, precise_sin(a.y)));)               \
  ROW(cosh,     1,                                                                                 \
    return C(cosh_times(a.x, precise_cos(a.y)), sinh_times(a.x, precise_sin(a.y)));)               \
  ROW(tanh,     1,                                                                                 \
    if (is_infinite(a.x)) { return C(with_sign_of(T(1), a.x), T(0)); }                             \
    let cosine = precise_cos(a.y);                                                                 \
    let product = precise_sin(a.y) * cosine;                                                       \
    if (abs(a.x) > T(20)) {                                                                        \
      return C(with_sign_of(T(1), a.x), exp_times(T(-2) * abs(a.x), T(4) * product));              \
    }                                                                                              \
    let growth = precise_sinh(a.x);                                                                \
    return C(growth * precise_cosh(a.x), product) / (growth * growth + cosine * cosine);)          \
  ROW(sin,      1, var z = complex_sinh(C(a.y, a.x)); return C(z.y, z.x);)                         \
  ROW(cos,      1, return complex_cosh(C(negated(a.y), a.x));)                                     \
  ROW(tan,      1, var z = complex_tanh(C(a.y, a.x)); return C(z.y, z.x);)                         \
  /* The inverses are Kahan's, in which the sign of a zero picks the side of a cut. */             \
  ROW(asin,     1,                                                                                 \
    if (larger_part(a.x, a.y) > T(1e17)) {                                                         \
      return C(precise_atan2(a.x, abs(a.y)), far_asinh(a.x, a.y));                                 \
    }                                                                                              \
    var below = complex_sqrt(C(T(1) - a.x, negated(a.y)));                                         \
    var above = complex_sqrt(C(T(1) + a.x, a.y));                                                  \
    return C(precise_atan2(a.x, below.x * above.x - below.y * above.y),                            \
             precise_asinh(below.x * above.y - below.y * above.x));)                               \
  ROW(acos,     1,                                                                                 \
    if (larger_part(a.x, a.y) > T(1e17)) {                                                         \
      return C(precise_atan2(abs(a.y), a.x), -far_asinh(a.x, a.y));                                \
    }                                                                                              \
    var below = complex_sqrt(C(T(1) - a.x, negated(a.y)));                                         \
    var above = complex_sqrt(C(T(1) + a.x, a.y));                                                  \
    return C(T(2) * precise_atan2(below.x, above.x),                                               \
             precise_asinh(above.x * below.y - above.y * below.x));)                               \
  ROW(atanh,    1,                                                                                 \
    if (larger_part(a.x, a.y) > T(1e17)) {                                                         \
      return C(complex_divide(C(T(1), T(0)), a).x, with_sign_of(T(1.5707963267948966), a.y));      \
    }                                                                                              \
    let x = abs(a.x);                                                                              \
    let gap = (T(1) - x) * (T(1) - x) + a.y * a.y;                                                 \
    let twice = select(T(0.5) * log1p(T(4) * x / gap),                                             \
                       log_modulus(T(1) + x, a.y) - log_modulus(T(1) - x, a.y), gap < T(1e-30));   \
    return C(with_sign_of(twice, a.x),                                                             \
             precise_atan2(T(2) * a.y, (T(1) - x) * (T(1) + x) - a.y * a.y)) * T(0.5);)            \
  ROW(asinh,    1, var z = complex_asin(C(a.y, a.x)); return C(z.y, z.x);)                         \
  ROW(acosh,    1, var z = complex_acos(a); return C(abs(z.y), with_sign_of(z.x, a.y));)           \
  ROW(atan,     1, var z = complex_atanh(C(a.y, a.x)); return C(z.y, z.x);)                        \
  ROW(is_finite,   1, return C(WEFT_FLAG(is_finite(a.x) && is_finite(a.y)), T(0));)                \
  ROW(is_infinite, 1, return C(WEFT_FLAG(is_infinite(a.x) || is_infinite(a.y)), T(0));)            \
  ROW(is_nan,      1, return C(WEFT_FLAG(is_nan(a.x) || is_nan(a.y)), T(0));)                      \
  ROW(equal,       2, return C(WEFT_FLAG(a.x == b.x && a.y == b.y), T(0));)                        \
  ROW(not_equal,   2, return C(T(1) - complex_equal(a, b).x, T(0));)

// HELPER(name, statements): a real function of the real x and y, which rows and helpers may call.
#define WEFT_COMPLEX_HELPERS(HELPER)                                                               \
  HELPER(larger_part, return larger(abs(x), abs(y));)                                              \
  /* A power of 4 that moves x + iy away from overflow and from subnormal numbers */               \
  HELPER(tamer,                                                                                    \
    let size = larger_part(x, y);                                                                  \
    return select(select(T(1), T(16777216), size < T(1e-30)), T(0.0625), size > T(1e37));)         \
  HELPER(log_modulus,                                                                              \
    let size = larger_part(x, y);                                                                  \
    let rest = min(abs(x), abs(y));                                                                \
    if (!is_finite(size) || size == T(0)) { return precise_log(size); }                            \
    if (size > T(0.7) && size < T(2)) {                                                            \
      return T(0.5) * log1p((size - T(1)) * (size + T(1)) + rest * rest);                          \
    }                                                                                              \
    let ratio = (rest * tamer(x, y)) / (size * tamer(x, y));                                       \
    return precise_log(size) + T(0.5) * log1p(ratio * ratio);)                                     \
  /* The imaginary part of asin(x + iy), far from 0 */                                             \
  HELPER(far_asinh, return with_sign_of(log_modulus(x, y) + T(0.6931471805599453), y);)            \
  /* These three are finite wherever the product is, and 0 wherever y is. */                       \
  HELPER(exp_times,                                                                                \
    if (y == T(0) && !is_nan(y)) { return y; }                                                     \
    if (!(x > T(80))) { return precise_exp(x) * y; }                                               \
    let root = precise_exp(T(0.5) * x);                                                            \
    /* Setting the sign keeps a GPU's compiler from squaring the root first */                     \
    return with_sign_of(root * y, y) * root;)                                                      \
  HELPER(sinh_times,                                                                               \
    if (x == T(0) && !is_nan(x)) { return x * with_sign_of(T(1), y); }                             \
    if (abs(x) < T(80)) { return precise_sinh(x) * y; }                                            \
    return exp_times(abs(x), with_sign_of(T(0.5), x) * y);)                                        \
  HELPER(cosh_times,                                                                               \
    if (abs(x) < T(80)) { return precise_cosh(x) * y; }                                            \
    return exp_times(abs(x), T(0.5) * y);)
// clang-format on

namespace weft {

/// What Backend::elementwise computes in, if `compute` or one of its tensors or numbers is complex.
/// Throws UnsupportedError if the formula then has no row here.
std::optional<DType> complex_compute(Formula formula, std::span<const Operand> inputs,
                                     DType compute, DType out);

}  // namespace weft
