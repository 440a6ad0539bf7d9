// Division with remainders, comparisons, bits and the parts of a floating-point number.
#if defined(WEFT_FORMULAS_ARITHMETIC) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_FORMULAS_ARITHMETIC
#undef WEFT_FORMULAS_ARITHMETIC
#else
#define WEFT_FORMULAS_ARITHMETIC
#endif

#include <numeric>

#include "backend/cpu/formulas/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE::formulas {

// clang-format off
template <Integer L> HWY_INLINE Condition<L> is_nan(Lanes<L> /*x*/) { return never<L>(); }
template <Integer L> HWY_INLINE Lanes<L> abs(Lanes<L> x) { return select(x, -x, x < 0); }
template <class L> HWY_INLINE Lanes<L> negated(Lanes<L> x) { return -x; }
template <class L> HWY_INLINE Lanes<L> larger(Lanes<L> x, Lanes<L> y) { return select(y, x, (x > y) | is_nan(x)); }
template <class L> HWY_INLINE Lanes<L> smaller(Lanes<L> x, Lanes<L> y) { return select(y, x, (x < y) | is_nan(x)); }
template <Real L> HWY_INLINE Lanes<L> exact_quotient(Lanes<L> x, Lanes<L> y) { return x / y; }
// clang-format on

template <Real L>
HWY_INLINE Lanes<L> truncated_remainder(Lanes<L> x, Lanes<L> y) {
  if constexpr (HWY_NATIVE_FMA) {
    // A quotient that rounds up to a whole number is one too many. The rest is exact.
    const Lanes<L> quotient = trunc(abs(x / y));
    const Lanes<L> rest = fma(-quotient, abs(y), abs(x));
    const Condition<L> usual = (quotient < by_precision<L>(0x1p23, 0x1p52)) & is_finite(y);
    return mended(with_sign_of(select(rest, rest + abs(y), rest < 0), x), usual, x, y,
                  WEFT_LANE(std::fmod(a, b)));
  } else {
    return lane_by_lane(x, y, WEFT_LANE(std::fmod(a, b)));
  }
}

/// Whether rounding the quotient down, rather than towards zero, changes it.
template <class L>
HWY_INLINE Condition<L> rounds_away(Lanes<L> rest, Lanes<L> divisor) {
  return ((rest < 0) ^ (divisor < 0)) & !(rest == 0);
}

template <Real L>
HWY_INLINE Lanes<L> floor_remainder(Lanes<L> x, Lanes<L> y) {
  const Lanes<L> rest = truncated_remainder(x, y);
  return with_sign_of(select(rest, rest + y, rounds_away(rest, y)), y);
}

template <Real L>
HWY_INLINE Lanes<L> floor_quotient(Lanes<L> x, Lanes<L> y) {
  const Lanes<L> rest = truncated_remainder(x, y);
  const Lanes<L> nearly = (x - rest) / y - select(0, 1, rounds_away(rest, y));
  const Lanes<L> whole = floor(nearly) + select(0, 1, nearly - floor(nearly) > 0.5);
  return select(with_sign_of(whole, x / y), x / y, y == 0);
}

/// Towards zero, and 0 for a divisor of 0. Floats divide small integers exactly, and faster.
template <Integer L>
HWY_INLINE Lanes<L> truncated_quotient(Lanes<L> x, Lanes<L> y) {
  using Signed = std::make_signed_t<L>;
  using Bits = std::make_unsigned_t<L>;
  constexpr Tag<hwy::MakeFloat<L>> reals;
  constexpr L limit = L{1} << std::numeric_limits<hwy::MakeFloat<L>>::digits;
  const Condition<L> usual = (((abs(x) | abs(y)) & ~(limit - 1)) == 0) & !(y == 0);
  const auto quotient =
      hn::Div(hn::ConvertTo(reals, x.template bits_as<Signed>().v),
              hn::ConvertTo(reals, select(1, y, usual).template bits_as<Signed>().v));
  return mended(hn::BitCast(Tag<L>(), hn::ConvertTo(Tag<Signed>(), quotient)), usual, x, y,
                [](L a, L b) -> L {
                  if (std::is_signed_v<L> && b == static_cast<L>(-1)) return Bits{0} - a;
                  return b == 0 ? 0 : a / b;
                });
}

template <Integer L>
HWY_INLINE Lanes<L> truncated_remainder(Lanes<L> x, Lanes<L> y) {
  return select(x - truncated_quotient(x, y) * y, 0, y == 0);
}

template <Integer L>
HWY_INLINE Lanes<L> floor_remainder(Lanes<L> x, Lanes<L> y) {
  const Lanes<L> rest = truncated_remainder(x, y);
  return select(rest, rest + y, rounds_away(rest, y));
}

template <Integer L>
HWY_INLINE Lanes<L> floor_quotient(Lanes<L> x, Lanes<L> y) {
  const Lanes<L> quotient = truncated_quotient(x, y);
  return select(quotient, quotient - 1, rounds_away(x - quotient * y, y) & !(y == 0));
}

template <Integer L>
HWY_INLINE Lanes<L> shifted_left(Lanes<L> x, Lanes<L> count) {
  using Bits = std::make_unsigned_t<L>;
  const Lanes<L> within = count & (8 * sizeof(L) - 1);
  const auto bits = hn::Shl(x.template bits_as<Bits>().v, within.template bits_as<Bits>().v);
  return select(0, hn::BitCast(Tag<L>(), bits), within == count);
}

template <Integer L>
HWY_INLINE Lanes<L> shifted_right(Lanes<L> x, Lanes<L> count) {
  const Lanes<L> within = count & (8 * sizeof(L) - 1);
  return select(select(0, -1, x < 0), hn::Shr(x.v, within.v), within == count);
}

// Sizes are unsigned, so that the most negative integer has one.
template <Integer L>
HWY_INLINE Lanes<L> greatest_divisor(Lanes<L> x, Lanes<L> y) {
  using Bits = std::make_unsigned_t<L>;
  return lane_by_lane(abs(x), abs(y), WEFT_LANE(std::gcd<Bits, Bits>(a, b)));
}

template <Integer L>
HWY_INLINE Lanes<L> least_multiple(Lanes<L> x, Lanes<L> y) {
  using Bits = std::make_unsigned_t<L>;
  return lane_by_lane(abs(x), abs(y), WEFT_LANE(a == 0 ? 0 : a / std::gcd<Bits, Bits>(a, b) * b));
}

template <Real L>
HWY_INLINE Lanes<L> next_after(Lanes<L> x, Lanes<L> y) {
  return lane_by_lane(x, y, WEFT_LANE(std::nextafter(a, b)));
}

template <Real L>
HWY_INLINE Lanes<L> times_two_to(Lanes<L> x, Lanes<L> exponent) {
  return lane_by_lane(x, select(-4096, at_most(exponent, 4096), exponent > -4096),
                      WEFT_LANE(std::ldexp(a, static_cast<int>(b))));
}

template <Real L>
HWY_INLINE Lanes<L> binary_fraction(Lanes<L> x) {
  return lane_by_lane(x, x, [](L a, L /*b*/) -> L {
    int exponent = 0;
    return std::frexp(a, &exponent);
  });
}

template <Real L>
HWY_INLINE Lanes<L> binary_exponent(Lanes<L> x) {
  return lane_by_lane(x, x, WEFT_LANE(std::isfinite(a) && a != 0 ? std::ilogb(a) + 1 : 0));
}

}  // namespace weft::cpu::HWY_NAMESPACE::formulas
HWY_AFTER_NAMESPACE();

#endif
