// Philox with one counter in each lane. core/philox.h defines it.
#if defined(WEFT_SIMD_PHILOX) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_SIMD_PHILOX
#undef WEFT_SIMD_PHILOX
#else
#define WEFT_SIMD_PHILOX
#endif

#include "backend/cpu/simd/vectors-inl.h"
#include "core/philox.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR

inline void philox_blocks(uint32_t first, uint32_t counter1, const PhiloxWords& key,
                          PhiloxWords* out) {
  for (uint32_t i = 0; i < max_lanes; ++i) out[i] = philox(first + i, counter1, key);
}

#else

using Words = hn::Vec<hn::Rebind<uint32_t, Floats>>;

struct WideProduct {
  Words high, low;
};

HWY_INLINE WideProduct multiply_wide(Words x, uint32_t factor) {
  const hn::Repartition<uint64_t, Floats> pairs;
  const Words odd_lanes = hn::BitCast(words, hn::ShiftRight<32>(hn::BitCast(pairs, x)));
  const auto even = hn::MulEven(x, hn::Set(words, factor));
  const auto odd = hn::MulEven(odd_lanes, hn::Set(words, factor));
  return {hn::OddEven(hn::BitCast(words, odd), hn::BitCast(words, hn::ShiftRight<32>(even))),
          hn::OddEven(hn::BitCast(words, hn::ShiftLeft<32>(odd)), hn::BitCast(words, even))};
}

inline void philox_blocks(uint32_t first, uint32_t counter1, const PhiloxWords& key,
                          PhiloxWords* out) {
  for (uint32_t i = 0; i < max_lanes; i += lanes) {
    Words x0 = hn::Iota(words, first + i);
    Words x1 = hn::Set(words, counter1);
    Words x2 = hn::Set(words, key[2]);
    Words x3 = hn::Set(words, key[3]);
    for (uint32_t round = 0; round < 10; ++round) {
      const WideProduct a = multiply_wide(x0, 0xD2511F53);
      const WideProduct b = multiply_wide(x2, 0xCD9E8D57);
      x0 = hn::Xor(hn::Xor(b.high, x1), hn::Set(words, key[0] + round * 0x9E3779B9));
      x2 = hn::Xor(hn::Xor(a.high, x3), hn::Set(words, key[1] + round * 0xBB67AE85));
      x1 = b.low;
      x3 = a.low;
    }
    hn::StoreInterleaved4(x0, x1, x2, x3, words, out[i].data());
  }
}

#endif

inline void dropout_factors(const DropoutDraw& draw, uint32_t row, int64_t first, float* out,
                            int64_t n) {
  static_assert(std::endian::native == std::endian::little, "a word's low half must come first");
  constexpr int64_t batch = 8 * max_lanes;
  const hn::Rebind<int32_t, Floats> integers;
  const auto threshold = hn::Set(integers, static_cast<int32_t>(draw.threshold));
  const Vector kept = splat(static_cast<float>(draw.kept_factor));
  for (int64_t start = 0; start < n; start += batch) {
    PhiloxWords blocks[max_lanes];
    philox_blocks((first + start) / 8, row, draw.key, blocks);
    uint16_t draws[batch];
    std::memcpy(draws, blocks, sizeof draws);
    for_each_vector(std::min(batch, n - start), [&](int64_t i, auto count) WEFT_INLINE_LAMBDA {
      const auto dropped =
          hn::Lt(hn::PromoteTo(integers, hn::LoadU(half_words, draws + i)), threshold);
      write(hn::IfThenZeroElse(hn::RebindMask(floats, dropped), kept), out + start + i, count);
    });
  }
}

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
