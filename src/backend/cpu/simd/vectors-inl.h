// Loading and storing f32 vectors. Like each header here, it is compiled once for each target.
#if defined(WEFT_SIMD_VECTORS) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_SIMD_VECTORS
#undef WEFT_SIMD_VECTORS
#else
#define WEFT_SIMD_VECTORS
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstring>

#include "backend/cpu/primitives.h"
#include "core/half.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, max_lanes>;
using Vector = hn::Vec<Floats>;
using Mask = hn::Mask<Floats>;
inline constexpr Floats floats;
inline constexpr hn::Rebind<uint32_t, Floats> words;
inline constexpr hn::Rebind<uint16_t, Floats> half_words;
inline constexpr int64_t lanes = hn::MaxLanes(floats);
inline constexpr int registers = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 32 : 16;

// The count of a load or store that is known to cover a whole vector.
struct Whole {};

HWY_INLINE Vector splat(float value) { return hn::Set(floats, value); }
HWY_INLINE float sum_of_lanes(Vector v) { return hn::GetLane(hn::SumOfLanes(floats, v)); }

// The stored forms of a float.
struct F32 {
  using Stored = float;
  static HWY_INLINE Vector load(const float* from) { return hn::LoadU(floats, from); }
  static HWY_INLINE void store(Vector v, float* to) { hn::StoreU(v, floats, to); }
};

struct BF16 {
  using Stored = uint16_t;
  static HWY_INLINE Vector load(const uint16_t* from) {
    return hn::BitCast(floats,
                       hn::ShiftLeft<16>(hn::PromoteTo(words, hn::LoadU(half_words, from))));
  }
  // Rounds as f32_to_bf16 does; older versions of Highway truncate.
  static HWY_INLINE void store(Vector v, uint16_t* to) {
    const auto bits = hn::BitCast(words, v);
    const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(words, 1));
    const auto rounded =
        hn::IfThenElse(hn::RebindMask(words, hn::IsNaN(v)), hn::Or(bits, hn::Set(words, 0x400000)),
                       hn::Add(hn::Add(bits, odd), hn::Set(words, 0x7FFF)));
    hn::StoreU(hn::TruncateTo(half_words, hn::ShiftRight<16>(rounded)), half_words, to);
  }
};

struct F16 {
  using Stored = uint16_t;
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2 || \
    ((HWY_TARGET & WEFT_ANY_NEON) != 0 && HWY_ARCH_ARM_A64)
  using Halves = hn::Rebind<hwy::float16_t, Floats>;
  static HWY_INLINE Vector load(const uint16_t* from) {
    return hn::PromoteTo(floats, hn::BitCast(Halves(), hn::LoadU(half_words, from)));
  }
  static HWY_INLINE void store(Vector v, uint16_t* to) {
    hn::StoreU(hn::BitCast(half_words, hn::DemoteTo(Halves(), v)), half_words, to);
  }
#else  // Highway's emulation neither rounds to nearest nor keeps infinities
  static HWY_INLINE Vector load(const uint16_t* from) {
    float values[lanes];
    std::transform(from, from + lanes, values, f16_to_f32);
    return F32::load(values);
  }
  static HWY_INLINE void store(Vector v, uint16_t* to) {
    float values[lanes];
    F32::store(v, values);
    std::transform(values, values + lanes, to, f32_to_f16);
  }
#endif
};

// Calls visit(Form()) for a line that is_streamable.
template <class Visit>
HWY_INLINE void visit_form(const Line& line, const Visit& visit) {
  if (line.dtype == DType::f16) return visit(F16{});
  if (line.dtype == DType::bf16) return visit(BF16{});
  visit(F32{});
}

template <class Form = F32>
HWY_INLINE Vector read(const typename Form::Stored* from, Whole /*count*/ = {}) {
  return Form::load(from);
}

// The lanes from `count` on are zero.
template <class Form = F32>
HWY_INLINE Vector read(const typename Form::Stored* from, int64_t count) {
  if constexpr (std::is_same_v<Form, F32> && !HWY_MEM_OPS_MIGHT_FAULT) {
    return hn::MaskedLoad(hn::FirstN(floats, count), floats, from);
  } else {
    typename Form::Stored padded[lanes] = {};
    std::memcpy(padded, from, count * sizeof padded[0]);
    return Form::load(padded);
  }
}

template <class Form = F32>
HWY_INLINE void write(Vector v, typename Form::Stored* to, Whole /*count*/ = {}) {
  Form::store(v, to);
}

template <class Form = F32>
HWY_INLINE void write(Vector v, typename Form::Stored* to, int64_t count) {
  if constexpr (std::is_same_v<Form, F32> && !HWY_MEM_OPS_MIGHT_FAULT) {
    hn::BlendedStore(v, hn::FirstN(floats, count), floats, to);
  } else {
    typename Form::Stored padded[lanes];
    Form::store(v, padded);
    std::memcpy(to, padded, count * sizeof padded[0]);
  }
}

// v in the first `count` lanes, and `rest` in the others.
HWY_INLINE Vector first_lanes(Vector v, Whole /*count*/, Vector /*rest*/) { return v; }
HWY_INLINE Vector first_lanes(Vector v, int64_t count, Vector rest) {
  return hn::IfThenElse(hn::FirstN(floats, count), v, rest);
}

#undef WEFT_INLINE_LAMBDA
#if HWY_COMPILER_MSVC
#define WEFT_INLINE_LAMBDA
#else
#define WEFT_INLINE_LAMBDA HWY_ATTR __attribute__((always_inline))
#endif

// Calls step(i, count) for each vector of n elements. The count is Whole for all but a remainder.
template <class Step>
HWY_INLINE void for_each_vector(int64_t n, const Step& step) {
  int64_t i = 0;
  for (; i + lanes <= n; i += lanes) step(i, Whole{});
  if (i < n) step(i, n - i);
}

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
