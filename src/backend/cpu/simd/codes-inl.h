// Taking the codes out of quantized blocks, a byte each, with a run of 16 in each 128 bits.
#if defined(WEFT_SIMD_CODES) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_SIMD_CODES
#undef WEFT_SIMD_CODES
#else
#define WEFT_SIMD_CODES
#endif

#include "backend/cpu/simd/vectors-inl.h"
#include "core/block_layouts.h"

#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {

using namespace blocks;

using Ints = hn::RebindToSigned<Floats>;
inline constexpr Ints ints;
inline constexpr hn::Repartition<int16_t, Floats> shorts;
inline constexpr hn::Repartition<uint8_t, Floats> octets;
using Bytes = hn::Vec<hn::Repartition<uint8_t, Floats>>;
inline constexpr int runs = lanes / 4;

// A number for each of eight runs, in each of the run's four lanes.
struct RunTable {
  constexpr explicit RunTable(const std::array<int32_t, 8>& numbers) {
    for (int lane = 0; lane < 32; ++lane) by_lane[lane] = numbers[lane / 4];
  }
  HWY_INLINE const int32_t* from(int run) const { return by_lane + 4 * run; }

  int32_t by_lane[32] = {};
};
inline constexpr RunTable in_turn({0, 1, 2, 3, 4, 5, 6, 7});
inline constexpr RunTable even_by_twos({0, 0, 2, 2, 4, 4, 6, 6});
inline constexpr RunTable odd_by_twos({1, 1, 3, 3, 5, 5, 7, 7});

// The codes whose low bits are in the low and the high nibbles of the same bytes.
struct Codes {
  Bytes low, high;
};

// Pieces of `size` bytes that lie `step` apart.
template <size_t size, class Tag>
HWY_INLINE hn::Vec<Tag> read_pieces(Tag tag, const void* from, size_t step) {
  const auto* const first = static_cast<const uint8_t*>(from);
  constexpr size_t count = hn::MaxLanes(Tag()) / size;
  if constexpr (count <= 1) {
    return hn::LoadU(tag, first);
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, read_pieces<size>(half, first + count / 2 * step, step),
                       read_pieces<size>(half, first, step));
  }
}

// The same 16 bytes of consecutive blocks.
template <class Block>
HWY_INLINE Bytes read_runs(const Block* /*blocks*/, const void* first) {
  return read_pieces<16>(octets, first, sizeof(Block));
}

HWY_INLINE Bytes masked(Bytes v, uint8_t mask) { return hn::And(v, hn::Set(octets, mask)); }

// In 32-bit lanes, so bits cross between bytes.
template <int count>
HWY_INLINE Bytes shifted_left(Bytes v) {
  return hn::BitCast(octets, hn::ShiftLeft<count>(hn::BitCast(words, v)));
}

HWY_INLINE Codes nibbles(Bytes v) { return {masked(v, 15), hn::ShiftRight<4>(v)}; }

// For the types of 32: a block in each run.
template <class Block>
HWY_INLINE Codes codes_of(const Block* blocks) {
  const Codes codes = nibbles(read_runs(blocks, blocks->low));
  if constexpr (requires { blocks->high; }) {
    alignas(16) static constexpr uint8_t byte_of[2][16] = {
        {0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1},
        {2, 2, 2, 2, 2, 2, 2, 2, 3, 3, 3, 3, 3, 3, 3, 3}};
    alignas(16) static constexpr uint8_t bit_of[16] = {1, 2, 4, 8, 16, 32, 64, 128,
                                                       1, 2, 4, 8, 16, 32, 64, 128};
    const Bytes bits = read_runs(blocks, blocks->high);
    const auto raised = [&](Bytes v, int half) WEFT_INLINE_LAMBDA {
      const Bytes spread = hn::TableLookupBytes(bits, hn::LoadDup128(octets, byte_of[half]));
      const auto is_set = hn::TestBit(spread, hn::LoadDup128(octets, bit_of));
      return hn::Or(v, hn::IfThenElseZero(is_set, hn::Set(octets, 16)));
    };
    return {raised(codes.low, 0), raised(codes.high, 1)};
  } else if constexpr (std::is_same_v<Block, IQ4_NL>) {
    const Bytes levels = hn::LoadDup128(octets, reinterpret_cast<const uint8_t*>(iq4_levels));
    return {hn::TableLookupBytes(levels, codes.low), hn::TableLookupBytes(levels, codes.high)};
  } else {
    return codes;
  }
}

HWY_INLINE Codes codes_of(const Q8_0* blocks) {
  return {read_runs(blocks, blocks->codes), read_runs(blocks, blocks->codes + 16)};
}

// For the K types: the codes in `low`, from its `run`th 16 bytes on.
HWY_INLINE Codes codes_of(const Q4_K& block, int run) {
  return nibbles(hn::LoadU(octets, block.low + 16 * run));
}

// A stretch of 32 bytes, which serves two runs, and then the next two from higher bits.
HWY_INLINE Bytes read_stretch(const uint8_t* stretch, const RunTable& shifts, int run) {
  const auto bits = hn::BitCast(words, read_pieces<32>(octets, stretch + run % 2 * 16, 0));
  return hn::BitCast(octets, bits >> hn::BitCast(words, hn::LoadU(ints, shifts.from(run))));
}

HWY_INLINE Codes codes_of(const Q5_K& block, int run) {
  const auto [low, high] = nibbles(hn::LoadU(octets, block.low + 16 * run));
  const Bytes bits = read_stretch(block.high, even_by_twos, run);
  return {hn::Or(low, masked(shifted_left<4>(bits), 16)),
          hn::Or(high, masked(shifted_left<3>(bits), 16))};
}

HWY_INLINE Codes codes_of(const Q6_K& block, int run) {
  const auto [low, high] = nibbles(hn::LoadU(octets, block.low + 16 * run));
  const Bytes bits = read_stretch(block.high + run / 4 * 32, even_by_twos, run % 4);
  return {hn::Or(low, masked(shifted_left<4>(bits), 48)), hn::Or(high, masked(bits, 48))};
}

// The two-bit pieces of a nibble count as two runs, so these come out in Q6_K's order.
template <class Block>
HWY_INLINE Codes two_bit_codes(const Block& block, int run) {
  const auto [low, high] = nibbles(read_stretch(block.low + run / 4 * 32, even_by_twos, run % 4));
  return {masked(low, 3), masked(high, 3)};
}

HWY_INLINE Codes codes_of(const Q2_K& block, int run) { return two_bit_codes(block, run); }

HWY_INLINE Codes codes_of(const Q3_K& block, int run) {
  static constexpr RunTable shifts({0, 0, 1, 1, 4, 4, 5, 5});
  const auto [low, high] = two_bit_codes(block, run);
  const Bytes bits = read_stretch(block.high, shifts, run);
  return {hn::Or(low, masked(shifted_left<2>(bits), 4)), hn::Or(high, masked(bits, 4))};
}

// The factors of the scales of 16 groups, which are in `block` or else put in `buffer`.
HWY_INLINE const int8_t* factors_of(const Q6_K& block, int8_t* /*buffer*/) { return block.factors; }

// Those of the offsets follow them.
HWY_INLINE const int8_t* factors_of(const Q2_K& block, int8_t* buffer) {
  const hn::Full128<uint8_t> tag;
  const auto both = hn::LoadU(tag, block.factors);
  hn::StoreU(hn::And(both, hn::Set(tag, 15)), tag, reinterpret_cast<uint8_t*>(buffer));
  hn::StoreU(hn::ShiftRight<4>(both), tag, reinterpret_cast<uint8_t*>(buffer) + 16);
  return buffer;
}

HWY_INLINE const int8_t* factors_of(const Q3_K& block, int8_t* buffer) {
  const hn::Full128<uint32_t> quad;
  const hn::Full128<int8_t> tag;
  static constexpr uint32_t shifts[2][4] = {{0, 0, 4, 4}, {0, 2, 4, 6}};
  const auto low = hn::BitCast(
      quad, hn::Set(hn::Full128<uint64_t>(), std::bit_cast<uint64_t>(block.low_factors)));
  const auto high = hn::Set(quad, std::bit_cast<uint32_t>(block.high_factors));
  const auto joined = hn::Or(
      hn::And(low >> hn::LoadU(quad, shifts[0]), hn::Set(quad, 0x0F0F0F0F)),
      hn::ShiftLeft<4>(hn::And(high >> hn::LoadU(quad, shifts[1]), hn::Set(quad, 0x03030303))));
  hn::StoreU(hn::Sub(hn::BitCast(tag, joined), hn::Set(tag, 32)), tag, buffer);
  return buffer;
}

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
#endif
