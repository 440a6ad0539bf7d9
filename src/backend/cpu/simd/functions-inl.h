// Elementary functions on vectors, within a few units in the last place over the whole of f32.
// The polynomials are least-squares fits at Chebyshev nodes, lowest power first.
#if defined(WEFT_SIMD_FUNCTIONS) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_SIMD_FUNCTIONS
#undef WEFT_SIMD_FUNCTIONS
#else
#define WEFT_SIMD_FUNCTIONS
#endif

#include <hwy/contrib/math/math-inl.h>

#include <limits>

#include "backend/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {

inline constexpr float infinity = std::numeric_limits<float>::infinity();

template <class... Higher>
HWY_INLINE Vector polynomial(Vector x, float lowest, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return splat(lowest);
  } else {
    return hn::MulAdd(polynomial(x, higher...), x, splat(lowest));
  }
}

// Unlike Min and Max, these keep a NaN on every target.
HWY_INLINE Vector at_most(Vector x, float limit) {
  return hn::IfThenElse(hn::Gt(x, splat(limit)), splat(limit), x);
}
HWY_INLINE Vector at_least(Vector x, float limit) {
  return hn::IfThenElse(hn::Lt(x, splat(limit)), splat(limit), x);
}

// Adding this rounds to an integer, and leaves that integer's biased exponent in the low bits.
inline constexpr float exponent_rounder = 0x1.8p23F + 127;

HWY_INLINE Vector nearest_multiple(Vector x, float reciprocal) {
  return hn::Sub(hn::MulAdd(x, splat(reciprocal), splat(exponent_rounder)),
                 splat(exponent_rounder));
}

// For a whole n from -127, which gives 0, to 128, which gives infinity.
HWY_INLINE Vector two_to_the(Vector n) {
  const auto bits = hn::BitCast(words, hn::Add(n, splat(exponent_rounder)));
  return hn::BitCast(floats, hn::ShiftLeft<23>(bits));
}

// For |r| up to ln(2) / 2.
HWY_INLINE Vector small_expm1(Vector r) {
  const Vector rest =
      polynomial(r, 0.5F, 1.666657687e-1F, 4.166646468e-2F, 8.363197377e-3F, 1.393367622e-3F);
  return hn::MulAdd(hn::Mul(r, r), rest, r);
}

// exp(x) = fraction * 2^exponent.
struct SplitExp {
  Vector fraction, exponent;
};

HWY_INLINE SplitExp split_exp(Vector x) {
  const Vector n = nearest_multiple(x, 1.442695041F);
  // ln 2 in two parts, the first so short that its product with n is exact.
  const Vector r = hn::MulAdd(n, splat(2.121944400e-4F), hn::MulAdd(n, splat(-0.693359375F), x));
  return {hn::Add(small_expm1(r), splat(1)), n};
}

// Gives 0 below -87.7 and infinity above 88.4: quicker, and clear of slow subnormal numbers.
HWY_INLINE Vector normal_range_exp(Vector x) {
  const SplitExp e = split_exp(at_most(at_least(x, -88), 89));
  return hn::Mul(e.fraction, two_to_the(e.exponent));
}

HWY_INLINE Vector vector_exp(Vector x) {
  const SplitExp e = split_exp(at_most(at_least(x, -105), 89));
  const Vector half = nearest_multiple(e.exponent, 0.5F);
  return hn::Mul(hn::Mul(e.fraction, two_to_the(half)), two_to_the(hn::Sub(e.exponent, half)));
}

HWY_INLINE Vector vector_expm1(Vector x) {
  return hn::IfThenElse(hn::Lt(hn::Abs(x), splat(0.34F)), small_expm1(x),
                        hn::Sub(vector_exp(at_least(x, -20)), splat(1)));
}

HWY_INLINE Vector vector_logistic(Vector x) {
  return hn::Div(splat(1), hn::Add(splat(1), normal_range_exp(hn::Neg(x))));
}

HWY_INLINE Vector vector_tanh(Vector x) {
  const Vector e = vector_expm1(hn::Mul(at_most(hn::Abs(x), 10), splat(2)));
  return hn::CopySign(hn::Div(e, hn::Add(e, splat(2))), x);
}

HWY_INLINE Vector vector_erf(Vector x) {
  const Vector a = at_most(hn::Abs(x), 4);
  const Vector excess =  // erf(a) / a - 1, below 1
      polynomial(hn::Mul(a, a), 1.283791659e-1F, -3.761262690e-1F, 1.128359746e-1F,
                 -2.685432880e-2F, 5.189311942e-3F, -8.018854984e-4F, 7.882497080e-5F);
  const Vector log_erfc =  // from 1 to 4
      polynomial(hn::Sub(a, splat(1)), -1.849605513F, -2.638967445F, -8.431064146e-1F,
                 -4.157149267e-2F, 1.007246125e-2F, -2.050620738e-3F, 3.188289061e-4F,
                 -3.267812970e-5F, 1.614061608e-6F);
  const SplitExp erfc = split_exp(log_erfc);
  const Vector large = hn::NegMulAdd(erfc.fraction, two_to_the(erfc.exponent), splat(1));
  return hn::CopySign(hn::IfThenElse(hn::Lt(a, splat(1)), hn::MulAdd(a, excess, a), large), x);
}

// Highway's logarithm covers positive, finite numbers alone.
HWY_INLINE Vector vector_log(Vector x) {
  const Vector zero = hn::Zero(floats);
  const Vector positive = hn::IfThenElse(hn::Eq(x, splat(infinity)), x, hn::Log(floats, x));
  const Vector other = hn::IfThenElse(hn::Eq(x, zero), splat(-infinity),
                                      splat(std::numeric_limits<float>::quiet_NaN()));
  return hn::IfThenElse(hn::Gt(x, zero), positive, other);
}

// The factor undoes the rounding of 1 + x.
HWY_INLINE Vector vector_log1p(Vector x) {
  const Vector u = hn::Add(x, splat(1));
  const Vector corrected = hn::Mul(vector_log(u), hn::Div(x, hn::Sub(u, splat(1))));
  return hn::IfThenElse(hn::Or(hn::Eq(u, splat(1)), hn::Eq(u, splat(infinity))), x, corrected);
}

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
