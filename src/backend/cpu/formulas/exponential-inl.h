// Exponentials, logarithms and what follows from them, within a few units in the last place.
#if defined(WEFT_FORMULAS_EXPONENTIAL) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_FORMULAS_EXPONENTIAL
#undef WEFT_FORMULAS_EXPONENTIAL
#else
#define WEFT_FORMULAS_EXPONENTIAL
#endif

#include <bit>
#include <numbers>

#include "backend/cpu/formulas/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE::formulas {

template <Real L>
struct Format {
  using Bits = hwy::MakeUnsigned<L>;
  static constexpr int fraction_bits = std::numeric_limits<L>::digits - 1;
  static constexpr int bias = std::numeric_limits<L>::max_exponent - 1;
  /// From here up, every number is whole.
  static constexpr double first_coarse = Bits{1} << fraction_bits;
  /// Adding this rounds to an integer, and leaves that integer's biased exponent in the low bits.
  static constexpr double rounder = 1.5 * first_coarse + bias;
  /// exp overflows above this, and is 0 below the next.
  static constexpr double exp_ceiling = by_precision<L>(89, 710);
  static constexpr double exp_floor = by_precision<L>(-105, -746);
  /// ln 2 in two parts, the first so short that its product with any exponent is exact.
  static constexpr double ln2_high = by_precision<L>(0.693359375, 0x1.62e42feep-1);
  static constexpr double ln2_low = by_precision<L>(-2.1219444005469057e-4, 1.9082149292705877e-10);
};

template <Real L>
HWY_INLINE Lanes<L> nearest_whole(Lanes<L> x, double factor) {
  return fma(x, factor, Format<L>::rounder) - Format<L>::rounder;
}

/// For a whole n from -bias, which gives 0, to bias + 1, which gives infinity.
template <Real L>
HWY_INLINE Lanes<L> two_to_the(Lanes<L> n) {
  const auto bits = (n + Format<L>::rounder).template bits_as<typename Format<L>::Bits>();
  return hn::BitCast(Tag<L>(), hn::ShiftLeft<Format<L>::fraction_bits>(bits.v));
}

/// x * 2^n for twice that range.
template <Real L>
HWY_INLINE Lanes<L> scaled(Lanes<L> x, Lanes<L> n) {
  const Lanes<L> half = nearest_whole(n, 0.5);
  return x * two_to_the(half) * two_to_the(n - half);
}

constexpr double inverse_factorial(int n) { return n == 0 ? 1 : inverse_factorial(n - 1) / n; }

/// (exp(r) - 1 - r) / r², for |r| up to ln(2) / 2.
template <Real L>
HWY_INLINE Lanes<L> exp_curvature(Lanes<L> r) {
  return series < inverse_factorial, 2, sizeof(L) == 4 ? 7 : 13 > (r);
}

template <Real L>
HWY_INLINE Lanes<L> small_expm1(Lanes<L> r) {
  return fma(r * r, exp_curvature(r), r);
}

/// exp(x) = (1 + excess) * 2^exponent.
template <Real L>
struct SplitExp {
  Lanes<L> excess, exponent;
};

template <Real L>
HWY_INLINE SplitExp<L> split_exp(Lanes<L> x, double floor) {
  x = at_most(at_least(x, floor), Format<L>::exp_ceiling);
  const Lanes<L> n = nearest_whole(x, std::numbers::log2e);
  return {small_expm1(fma(n, -Format<L>::ln2_low, fma(n, -Format<L>::ln2_high, x))), n};
}

/// Gives 0 and infinity a little early: quicker, and clear of slow subnormal numbers.
template <Real L>
HWY_INLINE Lanes<L> normal_range_exp(Lanes<L> x) {
  const SplitExp<L> e = split_exp(x, by_precision<L>(-88, -709));
  return (e.excess + 1) * two_to_the(e.exponent);
}

template <Real L>
HWY_INLINE Lanes<L> precise_exp(Lanes<L> x) {
  const SplitExp<L> e = split_exp(x, Format<L>::exp_floor);
  return scaled(e.excess + 1, e.exponent);
}

template <Real L>
HWY_INLINE Lanes<L> precise_exp2(Lanes<L> x) {
  x = at_most(at_least(x, -Format<L>::bias - 60), Format<L>::bias + 2);
  const Lanes<L> n = nearest_whole(x, 1);
  return scaled(small_expm1((x - n) * std::numbers::ln2) + 1, n);
}

template <Real L>
HWY_INLINE Lanes<L> expm1(Lanes<L> x) {
  const SplitExp<L> e = split_exp(x, -40);
  const Lanes<L> half = two_to_the(e.exponent - 1);  // the whole may overflow alone
  return select(fma(half, e.excess, half - 0.5) * 2, x, abs(x) < 0x1p-60);
}

template <Real L>
HWY_INLINE Lanes<L> logistic(Lanes<L> x) {
  return Lanes<L>(1) / (normal_range_exp(-x) + 1);
}

/// A positive, finite x as (1 + excess) * 2^exponent, with 1 + excess from √½ to √2.
template <Real L>
HWY_INLINE SplitExp<L> split_near_one(Lanes<L> x) {
  using F = Format<L>;
  using Bits = typename F::Bits;
  constexpr Bits root_half = std::bit_cast<Bits>(std::numbers::sqrt2_v<L> / 2);
  const Condition<L> subnormal = x < std::numeric_limits<L>::min();
  const Lanes<Bits> bits = (x * select(1, F::first_coarse, subnormal)).template bits_as<Bits>() +
                           (std::bit_cast<Bits>(L{1}) - root_half);
  const Lanes<Bits> fraction = (bits & ((Bits{1} << F::fraction_bits) - 1)) + root_half;
  const Lanes<Bits> biased = Lanes<Bits>(hn::ShiftRight<F::fraction_bits>(bits.v)) |
                             std::bit_cast<Bits>(static_cast<L>(F::first_coarse));
  constexpr double offset = F::first_coarse + F::bias;
  return {fraction.template bits_as<L>() - 1,
          biased.template bits_as<L>() - select(offset, offset + F::fraction_bits, subnormal)};
}

constexpr double atanh_coefficient(int n) { return 2.0 / (2 * n + 1); }

/// (2 atanh(s) - 2s) / s, for |s| up to 0.172.
template <Real L>
HWY_INLINE Lanes<L> atanh_excess(Lanes<L> s) {
  return s * s * series < atanh_coefficient, 1, sizeof(L) == 4 ? 5 : 10 > (s * s);
}

/// The logarithm to the base whose logarithm of e is `of_e`, and of 2 is `high` + `low`.
template <Real L>
HWY_INLINE Lanes<L> logarithm(Lanes<L> x, double of_e, double high, double low) {
  constexpr L infinity = std::numeric_limits<L>::infinity();
  const auto [f, exponent] = split_near_one(x);
  const Lanes<L> s = f / (f + 2);
  const Lanes<L> near_one = fma(s, atanh_excess(s) - f, f);
  const Lanes<L> result = fma(exponent, high, fma(exponent, low, near_one * of_e));
  const Lanes<L> special =
      select(select(x, std::numeric_limits<L>::quiet_NaN(), x < 0), -infinity, x == 0);
  return select(special, result, (x > 0) & (x < infinity));
}

template <Real L>
HWY_INLINE Lanes<L> precise_log(Lanes<L> x) {
  return logarithm(x, 1, Format<L>::ln2_high, Format<L>::ln2_low);
}

template <Real L>
HWY_INLINE Lanes<L> precise_log2(Lanes<L> x) {
  return logarithm(x, std::numbers::log2e, 1, 0);
}

template <Real L>
HWY_INLINE Lanes<L> precise_log10(Lanes<L> x) {
  return logarithm(x, std::numbers::log10e, 0.301025390625, 4.6050389811952137e-6);
}

template <Real L>
HWY_INLINE Lanes<L> log1p(Lanes<L> x) {
  const Lanes<L> u = x + 1;
  const Lanes<L> lost = (x - (u - 1)) / u;  // undoes the rounding of u
  return select(precise_log(u) + select(0, lost, is_finite(lost)), x, x == 0);
}

template <Real L>
HWY_INLINE Lanes<L> precise_sinh(Lanes<L> x) {
  const Lanes<L> e = expm1(abs(x));
  return mended(with_sign_of((e + e / (e + 1)) * 0.5, x), !is_infinite(e), x, x,
                WEFT_LANE(std::sinh(a)));
}

template <Real L>
HWY_INLINE Lanes<L> precise_cosh(Lanes<L> x) {
  const Lanes<L> e = normal_range_exp(abs(x));
  return mended(fma(e, 0.5, Lanes<L>(0.5) / e), !is_infinite(e), x, x, WEFT_LANE(std::cosh(a)));
}

template <Real L>
HWY_INLINE Lanes<L> precise_tanh(Lanes<L> x) {
  const Lanes<L> e = expm1(at_most(abs(x), 20) * 2);
  return with_sign_of(e / (e + 2), x);
}

template <Real L>
HWY_INLINE Lanes<L> precise_asinh(Lanes<L> x) {
  const Lanes<L> size = log1p(abs(x) + x * x / (sqrt(fma(x, x, 1)) + 1));
  return mended(with_sign_of(size, x), !(abs(x) > 1e18), x, x, WEFT_LANE(std::asinh(a)));
}

template <Real L>
HWY_INLINE Lanes<L> precise_acosh(Lanes<L> x) {
  const Lanes<L> t = x - 1;
  return mended(log1p(t + sqrt(t) * sqrt(x + 1)), !(x > 1e18), x, x, WEFT_LANE(std::acosh(a)));
}

template <Real L>
HWY_INLINE Lanes<L> precise_atanh(Lanes<L> x) {
  return with_sign_of(log1p(abs(x) * 2 / (-abs(x) + 1)) * 0.5, x);
}

// Least-squares fits at Chebyshev nodes, lowest power first.
constexpr double erf_excess_fit(int n) {  // erf(a) / a - 1 in a², below 1
  constexpr double fit[] = {1.283791659e-1, -3.761262690e-1, 1.128359746e-1, -2.685432880e-2,
                            5.189311942e-3, -8.018854984e-4, 7.882497080e-5};
  return fit[n];
}
constexpr double log_erfc_fit(int n) {  // in a - 1, from 1 to 4
  constexpr double fit[] = {-1.849605513,    -2.638967445,    -8.431064146e-1,
                            -4.157149267e-2, 1.007246125e-2,  -2.050620738e-3,
                            3.188289061e-4,  -3.267812970e-5, 1.614061608e-6};
  return fit[n];
}

template <Real L>
HWY_INLINE Lanes<L> erf(Lanes<L> x) {
  if constexpr (sizeof(L) == 8) {
    return lane_by_lane(x, x, WEFT_LANE(std::erf(a)));
  } else {
    const Lanes<L> a = at_most(abs(x), 4);
    const Lanes<L> small = fma(a, series<erf_excess_fit, 0, 6>(a * a), a);
    const Lanes<L> large = -normal_range_exp(series<log_erfc_fit, 0, 8>(a - 1)) + 1;
    return with_sign_of(select(large, small, a < 1), x);
  }
}

}  // namespace weft::cpu::HWY_NAMESPACE::formulas
HWY_AFTER_NAMESPACE();

#endif
