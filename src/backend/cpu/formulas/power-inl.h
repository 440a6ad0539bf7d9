// Powers and roots.
#if defined(WEFT_FORMULAS_POWER) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_FORMULAS_POWER
#undef WEFT_FORMULAS_POWER
#else
#define WEFT_FORMULAS_POWER
#endif

#include "backend/cpu/formulas/exponential-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE::formulas {

/// exp(y log x) for a positive x. The exponent is carried in two parts, since exp magnifies its
/// error, and so a result that the type can hold exactly comes out exact.
template <Real L>
HWY_INLINE Lanes<L> positive_power(Lanes<L> x, Lanes<L> y) {
  using T = Lanes<L>;
  using F = Format<L>;
  const auto [f, exponent] = split_near_one(x);
  const T reciprocal = T(1) / (f + 2);
  const T s = f * reciprocal;
  const T s_low = fma(-s, f, fma(s, -2, f)) * reciprocal;
  const T whole = exponent * F::ln2_high;
  const T leading = fma(s, 2, whole);
  const T rest = fma(s, 2, whole - leading) +
                 fma(exponent, F::ln2_low, fma(s, atanh_excess(s), s_low * fma(s * s, 2, 2)));
  const T log = leading + rest;
  const T log_low = leading - log + rest;

  const T product = y * log;
  const T z = at_most(at_least(product, F::exp_floor), F::exp_ceiling);
  const T z_low = select(0, fma(y, log_low, fma(y, log, -product)), z == product);
  const T n = nearest_whole(z, std::numbers::log2e);
  const T r_high = fma(n, -F::ln2_high, z);
  const T r_rest = fma(n, -F::ln2_low, z_low);
  const T r = r_high + r_rest;
  const T sum = r + 1;
  const T lost = (T(1) - sum + r) + (r_high - r + r_rest) * sum;
  return scaled(sum + fma(r * r, exp_curvature(r), lost), n);
}

template <Real L>
HWY_INLINE Lanes<L> power(Lanes<L> x, Lanes<L> y) {
  if constexpr (HWY_NATIVE_FMA) {
    const Condition<L> whole = floor(y) == y;
    const Condition<L> odd = whole & (floor(y * 0.5) < y * 0.5);
    const Lanes<L> size = positive_power(abs(x), y);
    const Condition<L> usual = is_finite(x) & is_finite(y) & ((x > 0) | ((x < 0) & whole));
    return mended(select(size, with_sign_of(size, x), odd), usual, x, y, WEFT_LANE(std::pow(a, b)));
  } else {
    return lane_by_lane(x, y, WEFT_LANE(std::pow(a, b)));
  }
}

/// A negative exponent gives the quotient, rounded towards zero.
template <Integer L>
HWY_INLINE Lanes<L> power(Lanes<L> x, Lanes<L> y) {
  using Bits = std::make_unsigned_t<L>;
  const Condition<L> vanishes = (y < 0) & !((x == 1) | (x == -1));
  Lanes<Bits> left = select(y, y & 1, y < 0).template bits_as<Bits>();
  Lanes<Bits> square = x.template bits_as<Bits>();
  Lanes<Bits> result = 1;
  for (; !(left == 0).always(); left = hn::ShiftRight<1>(left.v)) {
    result = result * select(square, 1, (left & 1) == 0);
    square = square * square;
  }
  return select(result.template bits_as<L>(), 0, vanishes);
}

template <Real L>
HWY_INLINE Lanes<L> cube_root(Lanes<L> x) {
  const Lanes<L> y = precise_exp2(precise_log2(abs(x)) * (1.0 / 3));
  const Lanes<L> refined = fma(abs(x) / (y * y) - y, 1.0 / 3, y);  // a step of Newton's method
  return select(x, with_sign_of(refined, x), is_finite(refined));
}

template <Real L>
HWY_INLINE Lanes<L> hypotenuse(Lanes<L> x, Lanes<L> y) {
  const Lanes<L> sum = fma(x, x, y * y);
  const Condition<L> usual = is_finite(sum) & (sum > std::numeric_limits<L>::min() * 0x1p30);
  return mended(sqrt(sum), usual, x, y, WEFT_LANE(std::hypot(a, b)));
}

}  // namespace weft::cpu::HWY_NAMESPACE::formulas
HWY_AFTER_NAMESPACE();

#endif
