// The loops of semiring products, compiled for a few instruction sets and chosen at run time.
#include <cmath>
#include <type_traits>

#include "backend/cpu/primitives.h"
#include "backend/cpu/semiring.h"
#include "backend/cpu/simd/targets.h"
#include "core/fail.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/semiring_simd.cpp"
#include <hwy/foreach_target.h>  // includes this file again for each target
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
struct Terms {
  using D = hn::ScalableTag<T>;
  using V = hn::Vec<D>;

  static V signed_one(V x) {
    return hn::IfThenZeroElse(x == hn::Zero(D()), hn::CopySign(hn::Set(D(), 1), x));
  }

  /// x to a power, and 0 for 0.
  static HWY_NOINLINE V raised(V x, T power) {
    T lanes[hn::MaxLanes(D())];
    hn::StoreU(x, D(), lanes);
    for (T& lane : lanes) lane = lane == 0 ? 0 : std::pow(lane, power);
    return hn::LoadU(D(), lanes);
  }

  static HWY_INLINE V dot_of_halves(V a, V b) {
#if HWY_TARGET == HWY_SCALAR
    const auto low = [](V x) { return hn::ShiftRight<16>(hn::ShiftLeft<16>(x)); };
    return low(a) * low(b) + hn::ShiftRight<16>(a) * hn::ShiftRight<16>(b);
#else
    const hn::Repartition<int16_t, D> halves;
    V other = hn::Zero(D());
    const V some = hn::ReorderWidenMulAccumulate(D(), hn::BitCast(halves, a),
                                                 hn::BitCast(halves, b), other, other);
    return hn::RearrangeToOddPlusEven(some, other);
#endif
  }

  template <PairTerm term>
  static HWY_INLINE V value(V a, V b, T power) {
    if constexpr (term == PairTerm::plus) return a + b;
    if constexpr (term == PairTerm::min) return hn::Min(a, b);
    if constexpr (term == PairTerm::max) return hn::Max(a, b);
    if constexpr (term == PairTerm::differs) return hn::IfThenZeroElse(a == b, hn::Set(D(), 1));
    if constexpr (term == PairTerm::gap) return hn::Abs(a - b);
    if constexpr (term == PairTerm::squared_gap) return (a - b) * (a - b);
    if constexpr (term == PairTerm::gap_power) return raised(hn::Abs(a - b), power);
    if constexpr (term == PairTerm::relative_gap) return per_size(hn::Abs(a - b), a, b);
    if constexpr (term == PairTerm::times) return a * b;
    if constexpr (term == PairTerm::packed_dot) return dot_of_halves(a, b);
  }

  /// The derivative by a.
  template <PairTerm term>
  static HWY_INLINE V slope(V a, V b, T power) {
    if constexpr (term == PairTerm::plus) return hn::Set(D(), 1);
    if constexpr (term == PairTerm::min) return share_if_below(a, b);
    if constexpr (term == PairTerm::max) return share_if_below(b, a);
    if constexpr (term == PairTerm::gap) return signed_one(a - b);
    if constexpr (term == PairTerm::squared_gap) return (a - b) + (a - b);
    if constexpr (term == PairTerm::gap_power) {
      return hn::CopySign(hn::Set(D(), power) * raised(hn::Abs(a - b), power - 1), a - b);
    }
    if constexpr (term == PairTerm::relative_gap) {
      return per_size(signed_one(a - b) - value<term>(a, b, power) * signed_one(a), a, b);
    }
  }

  static V share_if_below(V a, V b) {
    return hn::IfThenElse(a == b, hn::Set(D(), 0.5), hn::IfThenElseZero(a < b, hn::Set(D(), 1)));
  }

  static V per_size(V x, V a, V b) {
    const V size = hn::Abs(a) + hn::Abs(b);
    return hn::IfThenZeroElse(size == hn::Zero(D()), x / size);
  }

  template <PairingPass pass, TermFold fold, PairTerm term>
  static HWY_INLINE V step(V total, V a, V beside, V b, V centre, T power) {
    if constexpr (pass == PairingPass::ties) {
      return total + hn::IfThenElseZero(value<term>(a, b, power) == centre, hn::Set(D(), 1));
    } else if constexpr (pass == PairingPass::slope) {
      const V share = a * slope<term>(centre, b, power);
      if constexpr (fold == TermFold::sum) return total + share;
      return total + hn::IfThenElseZero(value<term>(centre, b, power) == beside, share);
    } else if constexpr (fold == TermFold::min) {
      return hn::Min(value<term>(a, b, power), total);  // in this order, NaN loses
    } else if constexpr (fold == TermFold::max) {
      return hn::Max(value<term>(a, b, power), total);
    } else if constexpr (std::is_integral_v<T>) {
      return total + value<term>(a, b, power);
    } else {
      return hn::MulAdd(beside, value<term>(a, b, power), total);
    }
  }

  /// Four vectors of columns at a time, which hides the latency of each one's fold.
  template <PairingPass pass, TermFold fold, PairTerm term>
  static void loop(const PanelRow& row) {
    constexpr D d;
    constexpr int64_t lanes = hn::MaxLanes(d);
    const auto power = static_cast<T>(row.power);
    for (int64_t j = 0; j < row.columns; j += 4 * lanes) {
      T* const totals = static_cast<T*>(row.totals) + j;
      // The value pass has no centre, and ignores what stands for it.
      const T* const centre =
          pass == PairingPass::value ? totals : static_cast<const T*>(row.centre) + j;
      const T* b = static_cast<const T*>(row.panel) + j;
      V held[4];
#pragma GCC unroll 4
      for (int i = 0; i < 4; ++i) held[i] = hn::LoadU(d, totals + i * lanes);
      for (int64_t k = 0; k < row.depth; ++k, b += row.panel_stride) {
        const V a = hn::Set(d, static_cast<const T*>(row.a)[k]);
        const V beside = hn::Set(d, static_cast<const T*>(row.beside)[k]);
#pragma GCC unroll 4
        for (int i = 0; i < 4; ++i) {
          held[i] = step<pass, fold, term>(held[i], a, beside, hn::LoadU(d, b + i * lanes),
                                           hn::LoadU(d, centre + i * lanes), power);
        }
      }
#pragma GCC unroll 4
      for (int i = 0; i < 4; ++i) hn::StoreU(held[i], d, totals + i * lanes);
    }
  }

  template <PairingPass pass, TermFold fold, PairTerm... terms>
  static PanelLoop among(PairTerm wanted) {
    PanelLoop found = nullptr;
    ((found = terms == wanted ? loop<pass, fold, terms> : found), ...);
    return found;
  }

  static PanelLoop choose(TermFold fold, PairTerm term, PairingPass pass) {
    using enum PairTerm;
    constexpr PairingPass forward = PairingPass::value;
    if constexpr (std::is_floating_point_v<T>) {
      // These passes do not tell a min from a max.
      if (pass == PairingPass::ties)
        return among<PairingPass::ties, TermFold::max, plus, min, max, gap>(term);
      if (pass == PairingPass::slope) {
        return fold == TermFold::sum
                   ? among<PairingPass::slope, TermFold::sum, max, gap, squared_gap, gap_power,
                           relative_gap>(term)
                   : among<PairingPass::slope, TermFold::max, plus, min, max, gap>(term);
      }
      if (fold == TermFold::max) return among<forward, TermFold::max, plus, min, gap>(term);
      if (fold == TermFold::sum) {
        return among<forward, TermFold::sum, max, differs, gap, squared_gap, gap_power,
                     relative_gap>(term);
      }
    } else {
      if constexpr (std::is_same_v<T, int32_t>) {
        if (term == packed_dot) return loop<forward, TermFold::sum, packed_dot>;
      }
      if (fold == TermFold::max) return among<forward, TermFold::max, plus, min>(term);
      if (fold == TermFold::sum) return among<forward, TermFold::sum, max, differs, times>(term);
    }
    return among<forward, TermFold::min, plus, max>(term);
  }
};

}  // namespace

PanelLoop find_panel_loop(const Pairing& pairing, PairingPass pass, DType dtype) {
  const auto choose = dtype == DType::f32   ? Terms<float>::choose
                      : dtype == DType::f64 ? Terms<double>::choose
                      : dtype == DType::i32 ? Terms<int32_t>::choose
                      : dtype == DType::u32 ? Terms<uint32_t>::choose
                      : dtype == DType::i64 ? Terms<int64_t>::choose
                                            : Terms<uint64_t>::choose;
  return choose(pairing.fold, pairing.term, pass);
}

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::cpu {

HWY_EXPORT(find_panel_loop);

PanelLoop panel_loop(const Pairing& pairing, PairingPass pass, DType dtype) {
  simd_primitives();  // applies WEFT_CPU_SIMD
  const PanelLoop loop = HWY_DYNAMIC_DISPATCH(find_panel_loop)(pairing, pass, dtype);
  if (loop == nullptr)
    fail<UnsupportedError>("semiring_matmul", "this pairing has no form in {}", dtype);
  return loop;
}

}  // namespace weft::cpu
#endif
