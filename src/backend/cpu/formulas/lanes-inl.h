// The T of the table's expressions: a vector of any compute type, with WGSL's operators.
#if defined(WEFT_FORMULAS_LANES) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_FORMULAS_LANES
#undef WEFT_FORMULAS_LANES
#else
#define WEFT_FORMULAS_LANES
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE::formulas {

namespace hn = hwy::HWY_NAMESPACE;

template <class L>
concept Real = std::is_floating_point_v<L>;
template <class L>
concept Integer = std::is_integral_v<L>;

template <class L>
using Tag = hn::CappedTag<L, 64 / sizeof(L)>;

// clang-format off
template <class L>
struct Condition {
  HWY_INLINE Condition operator!() const { return {hn::Not(mask)}; }
  HWY_INLINE Condition operator&(Condition other) const { return {hn::And(mask, other.mask)}; }
  HWY_INLINE Condition operator|(Condition other) const { return {hn::Or(mask, other.mask)}; }
  HWY_INLINE Condition operator^(Condition other) const { return {hn::Xor(mask, other.mask)}; }
  HWY_INLINE bool always() const { return hn::AllTrue(Tag<L>(), mask); }

  hn::Mask<Tag<L>> mask;
};

template <class L>
struct Lanes {
  static constexpr int64_t count = hn::MaxLanes(Tag<L>());

  template <class Number>
    requires std::is_arithmetic_v<Number>
  HWY_INLINE Lanes(Number constant) : v(hn::Set(Tag<L>(), static_cast<L>(constant))) {}
  HWY_INLINE Lanes(hn::Vec<Tag<L>> vector) : v(vector) {}

  static HWY_INLINE Lanes load(const L* from) { return hn::LoadU(Tag<L>(), from); }
  HWY_INLINE void store(L* to) const { hn::StoreU(v, Tag<L>(), to); }

  /// The other lanes hold 1, which takes no function's slow path.
  static HWY_INLINE Lanes load_first(const L* from, int64_t n) {
    if constexpr (HWY_MEM_OPS_MIGHT_FAULT) {
      L padded[count];
      for (int64_t i = 0; i < count; ++i) padded[i] = i < n ? from[i] : 1;
      return load(padded);
    } else {
      const auto first = hn::FirstN(Tag<L>(), n);
      return hn::IfThenElse(first, hn::MaskedLoad(first, Tag<L>(), from), Lanes(1).v);
    }
  }
  HWY_INLINE void store_first(L* to, int64_t n) const {
    if constexpr (HWY_MEM_OPS_MIGHT_FAULT) {
      L all[count];
      store(all);
      std::copy_n(all, std::min(n, count), to);
    } else {
      hn::BlendedStore(v, hn::FirstN(Tag<L>(), n), Tag<L>(), to);
    }
  }

  template <class Other>
  HWY_INLINE Lanes<Other> bits_as() const { return hn::BitCast(Tag<Other>(), v); }

  HWY_INLINE Lanes operator-() const {
    if constexpr (Real<L>) {
      return hn::Neg(v);
    } else {
      return Lanes(0) - *this;
    }
  }
  HWY_INLINE Lanes operator*(Lanes other) const {
    if constexpr (Real<L> || sizeof(L) == 4 || HWY_TARGET == HWY_AVX3) {
      return hn::Mul(v, other.v);
    } else {
      L x[count];
      L y[count];
      store(x);
      other.store(y);
      for (int64_t i = 0; i < count; ++i) x[i] = static_cast<uint64_t>(x[i]) * y[i];
      return load(x);
    }
  }
  HWY_INLINE Lanes operator+(Lanes other) const { return hn::Add(v, other.v); }
  HWY_INLINE Lanes operator-(Lanes other) const { return hn::Sub(v, other.v); }
  HWY_INLINE Lanes operator/(Lanes other) const { return hn::Div(v, other.v); }
  HWY_INLINE Lanes operator~() const { return hn::Not(v); }
  HWY_INLINE Lanes operator&(Lanes other) const { return hn::And(v, other.v); }
  HWY_INLINE Lanes operator|(Lanes other) const { return hn::Or(v, other.v); }
  HWY_INLINE Lanes operator^(Lanes other) const { return hn::Xor(v, other.v); }

  HWY_INLINE Condition<L> operator==(Lanes other) const { return {hn::Eq(v, other.v)}; }
  HWY_INLINE Condition<L> operator<(Lanes other) const { return {hn::Lt(v, other.v)}; }
  HWY_INLINE Condition<L> operator>(Lanes other) const { return {hn::Lt(other.v, v)}; }
  HWY_INLINE Condition<L> operator<=(Lanes other) const {
    if constexpr (Real<L>) {
      return {hn::Le(v, other.v)};
    } else {
      return !(*this > other);
    }
  }

  hn::Vec<Tag<L>> v;
};

/// A parameter that takes a constant too.
template <class L>
using Like = std::type_identity_t<Lanes<L>>;

template <class L>
HWY_INLINE Lanes<L> select(Like<L> no, Like<L> yes, Condition<L> condition) {
  return hn::IfThenElse(condition.mask, yes.v, no.v);
}

template <Real L> HWY_INLINE Lanes<L> fma(Lanes<L> a, Like<L> b, Like<L> c) { return hn::MulAdd(a.v, b.v, c.v); }
template <Real L> HWY_INLINE Lanes<L> abs(Lanes<L> a) { return hn::Abs(a.v); }
template <Real L> HWY_INLINE Lanes<L> sqrt(Lanes<L> a) { return hn::Sqrt(a.v); }
// Without SIMD, Highway may round to a zero of the wrong sign.
template <Real L> HWY_INLINE Lanes<L> floor(Lanes<L> a) { return hn::CopySign(hn::Floor(a.v), a.v); }
template <Real L> HWY_INLINE Lanes<L> ceil(Lanes<L> a) { return hn::CopySign(hn::Ceil(a.v), a.v); }
template <Real L> HWY_INLINE Lanes<L> trunc(Lanes<L> a) { return hn::Trunc(a.v); }
template <Real L> HWY_INLINE Lanes<L> round(Lanes<L> a) { return hn::CopySign(hn::Round(a.v), a.v); }
template <Real L> HWY_INLINE Lanes<L> with_sign_of(Like<L> a, Lanes<L> b) { return hn::CopySign(a.v, b.v); }
template <Real L> HWY_INLINE Condition<L> is_nan(Lanes<L> a) { return {hn::IsNaN(a.v)}; }
template <Real L> HWY_INLINE Condition<L> is_infinite(Lanes<L> a) { return {hn::IsInf(a.v)}; }
template <Real L> HWY_INLINE Condition<L> is_finite(Lanes<L> a) { return {hn::IsFinite(a.v)}; }
template <Real L> HWY_INLINE Condition<L> has_sign_bit(Lanes<L> a) { return with_sign_of(1, a) < 0; }

// Unlike Min and Max, these keep a NaN on every target.
template <class L> HWY_INLINE Lanes<L> at_most(Lanes<L> a, Like<L> limit) { return select(a, limit, a > limit); }
template <class L> HWY_INLINE Lanes<L> at_least(Lanes<L> a, Like<L> limit) { return select(a, limit, a < limit); }
// clang-format on

/// A constant that depends on the precision.
template <Real L>
constexpr double by_precision(double for_f32, double for_f64) {
  return sizeof(L) == 4 ? for_f32 : for_f64;
}

/// coefficient(first) + coefficient(first + 1) * x + …, up to coefficient(last).
template <auto coefficient, int first, int last, Real L>
HWY_INLINE Lanes<L> series(Lanes<L> x) {
  constexpr double lowest = coefficient(first);
  if constexpr (first == last) {
    return lowest;
  } else {
    return fma(series<coefficient, first + 1, last>(x), x, lowest);
  }
}

template <class L>
using LaneFunction = std::type_identity_t<L (*)(L a, L b)>;

/// A LaneFunction from an expression in a and b.
#undef WEFT_LANE
#define WEFT_LANE(...) [](L a, [[maybe_unused]] L b) -> L { return __VA_ARGS__; }

/// The rows are a, b, the results so far, and flags that say which results to replace.
template <class L>
HWY_NOINLINE void replace_lanes(LaneFunction<L> function, L (&rows)[4][Lanes<L>::count]) {
  for (int64_t i = 0; i < Lanes<L>::count; ++i) {
    if (rows[3][i] != 0) rows[2][i] = function(rows[0][i], rows[1][i]);
  }
}

/// `quick` where `usual` holds, and the scalar function of a and b elsewhere.
template <class L>
HWY_INLINE Lanes<L> mended(Like<L> quick, Condition<L> usual, Lanes<L> a, Lanes<L> b,
                           LaneFunction<L> function) {
  if (HWY_LIKELY(usual.always())) return quick;
  L rows[4][Lanes<L>::count];
  a.store(rows[0]);
  b.store(rows[1]);
  quick.store(rows[2]);
  select(1, 0, usual).store(rows[3]);
  replace_lanes<L>(function, rows);
  return Lanes<L>::load(rows[2]);
}

template <class L>
HWY_INLINE Condition<L> never() {
  return {hn::FirstN(Tag<L>(), 0)};
}

template <class L>
HWY_INLINE Lanes<L> lane_by_lane(Lanes<L> a, Lanes<L> b, LaneFunction<L> function) {
  return mended(a, never<L>(), a, b, function);
}

}  // namespace weft::cpu::HWY_NAMESPACE::formulas
HWY_AFTER_NAMESPACE();

#endif
