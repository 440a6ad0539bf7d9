// Highway's trigonometric functions, and the C library's outside the ranges that those cover.
#if defined(WEFT_FORMULAS_TRIGONOMETRIC) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_FORMULAS_TRIGONOMETRIC
#undef WEFT_FORMULAS_TRIGONOMETRIC
#else
#define WEFT_FORMULAS_TRIGONOMETRIC
#endif

#include <hwy/contrib/math/math-inl.h>

#include <numbers>

#include "backend/cpu/formulas/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE::formulas {

template <Real L>
HWY_INLINE Condition<L> is_moderate_angle(Lanes<L> x) {
  return abs(x) < by_precision<L>(HWY_NATIVE_FMA ? 39000 : 1000, 39000);
}

/// Highway's loses the sign of a zero.
template <Real L>
HWY_INLINE Lanes<L> moderate_sin(Lanes<L> x) {
  return select(hn::Sin(Tag<L>(), x.v), x, x == 0);
}

template <Real L>
HWY_INLINE Lanes<L> precise_sin(Lanes<L> x) {
  const Condition<L> usual = is_moderate_angle(x);
  return mended(moderate_sin(select(0, x, usual)), usual, x, x, WEFT_LANE(std::sin(a)));
}

template <Real L>
HWY_INLINE Lanes<L> precise_cos(Lanes<L> x) {
  const Condition<L> usual = is_moderate_angle(x);
  return mended(hn::Cos(Tag<L>(), select(0, x, usual).v), usual, x, x, WEFT_LANE(std::cos(a)));
}

template <Real L>
HWY_INLINE Lanes<L> precise_tan(Lanes<L> x) {
  const Condition<L> usual = is_moderate_angle(x);
  const Lanes<L> angle = select(0, x, usual);
  return mended(moderate_sin(angle) / hn::Cos(Tag<L>(), angle.v), usual, x, x,
                WEFT_LANE(std::tan(a)));
}

template <Real L>
HWY_INLINE Lanes<L> normalized_sinc(Lanes<L> x) {
  const Lanes<L> n = round(x);
  const Lanes<L> sine = precise_sin((x - n) * std::numbers::pi);
  const Lanes<L> ratio = select(sine, -sine, floor(n * 0.5) < n * 0.5) / (x * std::numbers::pi);
  return select(ratio, 1, abs(x) < 1e-9);
}

// clang-format off
template <Real L> HWY_INLINE Lanes<L> precise_asin(Lanes<L> x) { return hn::Asin(Tag<L>(), x.v); }
template <Real L> HWY_INLINE Lanes<L> precise_acos(Lanes<L> x) { return hn::Acos(Tag<L>(), x.v); }
template <Real L> HWY_INLINE Lanes<L> precise_atan(Lanes<L> x) { return hn::Atan(Tag<L>(), x.v); }
// clang-format on

template <Real L>
HWY_INLINE Lanes<L> precise_atan2(Lanes<L> y, Lanes<L> x) {
  const Lanes<L> acute = precise_atan(abs(y / x));
  const Lanes<L> size = select(acute, -acute + std::numbers::pi, x < 0);
  return mended(with_sign_of(size, y), !is_nan(acute), y, x, WEFT_LANE(std::atan2(a, b)));
}

}  // namespace weft::cpu::HWY_NAMESPACE::formulas
HWY_AFTER_NAMESPACE();

#endif
