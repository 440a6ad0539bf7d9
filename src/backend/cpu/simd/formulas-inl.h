// The table of formulas as vector loops.
#if defined(WEFT_SIMD_FORMULAS) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_SIMD_FORMULAS
#undef WEFT_SIMD_FORMULAS
#else
#define WEFT_SIMD_FORMULAS
#endif

#include <cmath>

#include "backend/cpu/simd/functions-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {

namespace formulas {

// The T of the table's expressions.
struct T {
  HWY_INLINE explicit T(double constant) : v(splat(static_cast<float>(constant))) {}
  HWY_INLINE T(Vector vector) : v(vector) {}

  Vector v;
};

// For the few functions whose accuracy over the whole range needs the C library.
template <class Function>
HWY_INLINE T lane_by_lane(T a, T b, const Function& function) {
  float x[lanes];
  float y[lanes];
  write(a.v, x);
  write(b.v, y);
  for (int64_t i = 0; i < lanes; ++i) x[i] = function(x[i], y[i]);
  return read(x);
}

// clang-format off
HWY_INLINE T operator-(T a) { return hn::Neg(a.v); }
HWY_INLINE T operator+(T a, T b) { return hn::Add(a.v, b.v); }
HWY_INLINE T operator-(T a, T b) { return hn::Sub(a.v, b.v); }
HWY_INLINE T operator*(T a, T b) { return hn::Mul(a.v, b.v); }
HWY_INLINE T operator/(T a, T b) { return hn::Div(a.v, b.v); }
HWY_INLINE Mask operator==(T a, T b) { return hn::Eq(a.v, b.v); }
HWY_INLINE Mask operator<(T a, T b) { return hn::Lt(a.v, b.v); }
HWY_INLINE Mask operator<=(T a, T b) { return hn::Le(a.v, b.v); }
HWY_INLINE Mask operator>(T a, T b) { return hn::Gt(a.v, b.v); }
HWY_INLINE Mask is_nan(T a) { return hn::IsNaN(a.v); }
HWY_INLINE Mask is_finite(T a) { return hn::IsFinite(a.v); }
HWY_INLINE T select(T no, T yes, Mask condition) { return hn::IfThenElse(condition, yes.v, no.v); }
HWY_INLINE T abs(T a) { return hn::Abs(a.v); }
HWY_INLINE T max(T a, T b) { return hn::Max(a.v, b.v); }
HWY_INLINE T floor(T a) { return hn::Floor(a.v); }
HWY_INLINE T sqrt(T a) { return hn::Sqrt(a.v); }
HWY_INLINE T exp(T a) { return vector_exp(a.v); }
HWY_INLINE T expm1(T a) { return vector_expm1(a.v); }
HWY_INLINE T log(T a) { return vector_log(a.v); }
HWY_INLINE T log1p(T a) { return vector_log1p(a.v); }
HWY_INLINE T logistic(T a) { return vector_logistic(a.v); }
HWY_INLINE T precise_tanh(T a) { return vector_tanh(a.v); }
HWY_INLINE T erf(T a) { return vector_erf(a.v); }
// clang-format on

// Highway's sine and cosine are for moderate angles alone.
template <class Function>
HWY_INLINE T mend_large_angles(T a, T result, const Function& exact) {
  const Mask moderate = abs(a) < T(1000);
  if (hn::AllTrue(floats, moderate)) return result;
  return select(lane_by_lane(a, a, exact), result, moderate);
}
HWY_INLINE T sin(T a) {
  return mend_large_angles(a, hn::Sin(floats, a.v), [](float x, float) { return std::sin(x); });
}
HWY_INLINE T cos(T a) {
  return mend_large_angles(a, hn::Cos(floats, a.v), [](float x, float) { return std::cos(x); });
}
HWY_INLINE T power(T a, T b) {
  return lane_by_lane(a, b, [](float x, float y) { return std::pow(x, y); });
}

template <class Row>
void loop(const float* a, const float* b, const float* c, float* out, int64_t n) {
  for_each_vector(n, [=](int64_t i, auto count) WEFT_INLINE_LAMBDA {
    const Vector x = read(a + i, count);
    const Vector y = Row::operand_count > 1 ? read(b + i, count) : x;
    const Vector z = Row::operand_count > 2 ? read(c + i, count) : x;
    write(Row::evaluate(x, y, z).v, out + i, count);
  });
}

#define WEFT_ROW(name, operands, domain, ...)                                       \
  struct name##_row {                                                               \
    static constexpr int operand_count = operands;                                  \
    static HWY_INLINE T evaluate(T a, [[maybe_unused]] T b, [[maybe_unused]] T c) { \
      return __VA_ARGS__;                                                           \
    }                                                                               \
  };
WEFT_FORMULAS(WEFT_ROW)
#undef WEFT_ROW

}  // namespace formulas

inline FormulaLoop<float> formula(Formula which) {
#define WEFT_ROW(name, ...) formulas::loop<formulas::name##_row>,
  static constexpr FormulaLoop<float> loops[] = {WEFT_FORMULAS(WEFT_ROW)};
#undef WEFT_ROW
  return loops[static_cast<int>(which)];
}

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
