#include "backend/cpu/dense_casts.h"
#include "backend/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/dense_casts_simd.cpp"
#include <hwy/foreach_target.h>  // includes this file again for each target
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE::dense_casts {

namespace hn = hwy::HWY_NAMESPACE;

/// A boolean is any byte, which counts as 1 unless it is 0.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;

template <class To, class Vector>
HWY_INLINE auto from_i32(Vector whole) {
  const hn::ScalableTag<To> results;
  if constexpr (std::is_same_v<To, int32_t>) {
    return whole;
  } else if constexpr (std::is_same_v<To, float>) {
    return hn::ConvertTo(results, whole);
  } else {
    return hn::PromoteTo(results, whole);
  }
}

template <class From, class To>
int64_t widen(const void* source, int64_t count, void* destination) {
  const hn::ScalableTag<To> results;
  const hn::Rebind<int32_t, decltype(results)> words;
  const hn::Rebind<Stored<From>, decltype(results)> elements;
  constexpr int64_t step = hn::MaxLanes(results);
  int64_t i = 0;
  for (; i + step <= count; i += step) {
    auto values = hn::LoadU(elements, static_cast<const Stored<From>*>(source) + i);
    if constexpr (std::is_same_v<From, bool>) values = hn::Min(values, hn::Set(elements, 1));
    To* const out = static_cast<To*>(destination) + i;
    if constexpr (sizeof(From) == 4) {
      hn::StoreU(from_i32<To>(values), results, out);
    } else {
      hn::StoreU(from_i32<To>(hn::PromoteTo(words, values)), results, out);
    }
  }
  return i;
}

template <class From, class To>
int64_t narrow(const void* source, int64_t count, void* destination) {
  using Bits = hwy::MakeUnsigned<Stored<To>>;
  const hn::ScalableTag<From> elements;
  const hn::RebindToUnsigned<decltype(elements)> words;
  const hn::Rebind<Bits, decltype(elements)> results;
  constexpr int64_t step = hn::MaxLanes(elements);
  int64_t i = 0;
  for (; i + step <= count; i += step) {
    const auto values = hn::LoadU(elements, static_cast<const From*>(source) + i);
    auto bits = hn::BitCast(words, values);
    if constexpr (std::is_same_v<To, bool>) {
      const auto is_zero = hn::RebindMask(words, hn::Eq(values, hn::Zero(elements)));
      bits = hn::IfThenZeroElse(is_zero, hn::Set(words, 1));
    }
    hn::StoreU(hn::TruncateTo(results, bits), results, static_cast<Bits*>(destination) + i);
  }
  return i;
}

template <class From, class... To>
DenseCast cast_among(DType to) {
  DenseCast found = nullptr;
  const auto consider = [&]<class Result>(Result) {
    if (to != dtype_of<Result>()) return;
    if constexpr (sizeof(Result) < 4) {
      found = narrow<From, Result>;
    } else {
      found = widen<From, Result>;
    }
  };
  (consider(To{}), ...);
  return found;
}

}  // namespace weft::cpu::HWY_NAMESPACE::dense_casts
HWY_AFTER_NAMESPACE();

namespace weft::cpu::HWY_NAMESPACE {

DenseCast choose_dense_cast(DType from, DType to) {
  using dense_casts::cast_among;
  // clang-format off
  switch (from) {
    case DType::boolean: return cast_among<bool, int32_t, int64_t, float, double>(to);
    case DType::u8:      return cast_among<uint8_t, int32_t, float, double>(to);
    case DType::i8:      return cast_among<int8_t, int32_t, float>(to);
    case DType::u16:     return cast_among<uint16_t, int32_t, float>(to);
    case DType::i16:     return cast_among<int16_t, int32_t, float>(to);
    case DType::i32:     return cast_among<int32_t, bool, uint8_t, int8_t, uint16_t, int16_t, int64_t, float, double>(to);
    case DType::u32:     return cast_among<uint32_t, bool>(to);
    case DType::i64:     return cast_among<int64_t, bool>(to);
    case DType::u64:     return cast_among<uint64_t, bool>(to);
    case DType::f32:     return cast_among<float, bool>(to);
    case DType::f64:     return cast_among<double, bool>(to);
    default:             return nullptr;
  }
  // clang-format on
}

}  // namespace weft::cpu::HWY_NAMESPACE

#if HWY_ONCE
namespace weft::cpu {
namespace {

HWY_EXPORT(choose_dense_cast);

}  // namespace

DenseCast dense_cast(DType from, DType to) {
  return HWY_DYNAMIC_DISPATCH(choose_dense_cast)(from, to);
}

}  // namespace weft::cpu
#endif
