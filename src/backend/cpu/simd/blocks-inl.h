// The primitives over quantized blocks.
//
// A dot product multiplies codes by activations that are rounded to 16 bits, in integers. A vector
// holds one run of 16 codes in each 128 bits. Codes are used in the order that they come out of
// their bytes, and the activations are put in that order once.
#if defined(WEFT_SIMD_BLOCKS) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_SIMD_BLOCKS
#undef WEFT_SIMD_BLOCKS
#else
#define WEFT_SIMD_BLOCKS
#endif

#include "backend/cpu/simd/codes-inl.h"
#include "backend/cpu/simd/products-inl.h"
#include "core/rounding.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {

template <class Tag>
HWY_INLINE hn::Vec<Tag> read_bytes_as_floats(Tag tag, const int8_t* from) {
  return hn::ConvertTo(
      tag, hn::PromoteTo(hn::RebindToSigned<Tag>(), hn::LoadU(hn::Rebind<int8_t, Tag>(), from)));
}

inline void expand_blocks(const UnpackedBlocks& blocks, int64_t n, float* out) {
  constexpr int64_t run = UnpackedBlocks::run;
  for (int64_t r = 0; r < n / run; ++r) {
    const Vector scale = splat(blocks.scales[r]);
    const Vector offset = splat(blocks.offsets[r]);
    for (int64_t i = r * run; i < (r + 1) * run; i += lanes) {
      write(hn::MulSub(read_bytes_as_floats(floats, blocks.codes + i), scale, offset), out + i);
    }
  }
}

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128

inline const BlockDot* block_dot(DType /*dtype*/) { return nullptr; }

#else

// Rounds `group` activations, which share a scale.
HWY_INLINE void round_group(const float* x, int64_t group, int16_t* codes, float& scale,
                            float& sum) {
  Vector peaks = splat(1e-30F);
  Vector sums = splat(0);
  for (int64_t i = 0; i < group; i += lanes) {
    peaks = hn::Max(peaks, hn::Abs(read(x + i)));
    sums = hn::Add(sums, read(x + i));
  }
  peaks = hn::MaxOfLanes(floats, peaks);
  sum = sum_of_lanes(sums);
  scale = hn::GetLane(peaks) / 32767 + sum * 0;  // NaN unless every value is finite
  const Vector inverse = hn::Div(splat(32767), peaks);
  const hn::Rebind<int16_t, Floats> rounded;
  for (int64_t i = 0; i < group; i += lanes) {
    hn::StoreU(hn::DemoteTo(rounded, hn::NearestInt(hn::Mul(read(x + i), inverse))), rounded,
               codes + i);
  }
}

// `stretch` runs of low codes alternate with as many runs of high ones. Each vector of codes meets
// a vector of its even activations, and then one of its odd ones.
inline void round_activations(const float* x, int64_t n, int64_t group, int64_t stretch,
                              const RoundedRow& out) {
  const hn::Full128<int16_t> half_run;
  const int64_t whole = n / block_dot_step * block_dot_step;
  const int64_t padded = round_up(n, block_dot_step);
  for (int64_t at = 0, g = 0; at < padded; at += group, ++g) {
    // A last, partial step starts early, and has zeros for what the step before it took.
    const int64_t from = at < whole ? at : at - (padded - n);
    HWY_ALIGN int16_t codes[32] = {};
    out.scales[g] = out.sums[g] = 0;
    if (at < whole || from >= whole)
      round_group(x + from, group, codes, out.scales[g], out.sums[g]);
    for (int64_t i = 0; i < group; i += 16) {
      const int64_t run = (at + i) / 16;
      const int64_t source = (run / 2 & -stretch) + (run & (stretch - 1));
      int16_t* const to = out.codes + (source & -runs) * 32 + (source & (runs - 1)) * 8 +
                          ((run & stretch) != 0 ? runs * 16 : 0);
      const auto first = hn::Load(half_run, codes + i);
      const auto second = hn::Load(half_run, codes + i + 8);
      hn::StoreU(hn::ConcatEven(half_run, second, first), half_run, to);
      hn::StoreU(hn::ConcatOdd(half_run, second, first), half_run, to + runs * 8);
    }
  }
}

// Four sums for each run, which add up to its dot product.
template <bool is_signed>
HWY_INLINE hn::Vec<Ints> run_products(Bytes codes, const int16_t* x) {
  const auto pairs = hn::BitCast(shorts, codes);
  const auto even = is_signed ? hn::ShiftRight<8>(hn::ShiftLeft<8>(pairs))
                              : hn::And(pairs, hn::Set(shorts, 0xFF));
  auto other = hn::Zero(ints);
  auto sums = hn::ReorderWidenMulAccumulate(ints, even, hn::Load(shorts, x), hn::Zero(ints), other);
  sums = hn::ReorderWidenMulAccumulate(ints, hn::ShiftRight<8>(pairs),
                                       hn::Load(shorts, x + runs * 8), sums, other);
  return hn::RearrangeToOddPlusEven(sums, other);
}

// Four values, repeated in every run.
HWY_INLINE Vector read_quad(const float* from) { return hn::LoadDup128(floats, from); }

template <class Block>
HWY_INLINE Vector quad_of(const Block* blocks, Half Block::* field) {
  uint64_t bits = 0;
  unrolled<4>([&](int i)
                  WEFT_INLINE_LAMBDA { bits |= uint64_t{(blocks[i].*field).bits()} << (16 * i); });
  uint16_t halves[lanes];
  const hn::Repartition<uint64_t, decltype(half_words)> quads;
  hn::StoreU(hn::BitCast(half_words, hn::Set(quads, bits)), half_words, halves);
  return F16::load(halves);
}

// Without f16_to_f32's branch for subnormal numbers, which many of these are.
HWY_INLINE Vector splat_half(Half half) {
  uint16_t halves[lanes];
  hn::StoreU(hn::Set(half_words, half.bits()), half_words, halves);
  return F16::load(halves);
}

HWY_INLINE float value_of(Half half) { return hn::GetLane(splat_half(half)); }

// total + sums, with each run's times the value of `quad` that `choice` names for it.
HWY_INLINE Vector add_scaled(Vector total, hn::Vec<Ints> sums, Vector quad, const RunTable& choice,
                             int run) {
  const auto indices = hn::SetTableIndices(floats, choice.from(run % 4));
  return hn::MulAdd(hn::ConvertTo(floats, sums), hn::TableLookupLanes(quad, indices), total);
}

// The hardware stops fetching ahead at the end of each page.
template <size_t bytes>
HWY_INLINE void fetch_ahead(const void* from) {
  constexpr size_t distance = 3072;
  unrolled<(bytes + 63) / 64>([&](int line) WEFT_INLINE_LAMBDA {
    hwy::Prefetch(static_cast<const char*>(from) + distance + line * 64);
  });
}

// For blocks of 32, four at a time. `zero` is the code that stands for 0.
template <class Block, int zero>
float dot_small_blocks(const RoundedRow& x, const std::byte* bytes, int64_t n) {
  const auto* const row = reinterpret_cast<const Block*>(bytes);
  constexpr bool is_signed = std::is_same_v<Block, Q8_0> || std::is_same_v<Block, IQ4_NL>;
  const int64_t count = n / 32;
  Vector total = splat(0);
  Vector offsets = splat(0);
  for (int64_t first = 0; first < count; first += 4) {
    const Block* const blocks = row + std::min(first, count - 4);
    fetch_ahead<4 * sizeof(Block)>(blocks);
    const Vector scales = quad_of(blocks, &Block::scale);
    if constexpr (requires { blocks->least; }) {
      offsets = hn::MulAdd(quad_of(blocks, &Block::least), read_quad(x.sums + first), offsets);
    } else if constexpr (zero != 0) {
      offsets = hn::MulAdd(scales, read_quad(x.sums + first), offsets);
    }
    const Vector quad = hn::Mul(scales, read_quad(x.scales + first));
    unrolled<4 / runs>([&](int i) WEFT_INLINE_LAMBDA {
      const int run = i * runs;
      const int16_t* const at = x.codes + (first + run) * 32;
      const auto [low, high] = codes_of(blocks + run);
      const auto sums =
          hn::Add(run_products<is_signed>(low, at), run_products<is_signed>(high, at + runs * 16));
      total = add_scaled(total, sums, quad, in_turn, run);
    });
  }
  return sum_of_lanes(hn::MulAdd(offsets, splat((zero != 0 ? -zero : 1.0F) / runs), total));
}

template <class Block, int zero>
void dequantize_small_blocks(const std::byte* bytes, int64_t n, float* out) {
  const auto* const row = reinterpret_cast<const Block*>(bytes);
  const int64_t count = n / 32;
  for (int64_t next = 0; next < count; next += runs) {
    const int64_t first = std::min(next, count - runs);
    const auto [low, high] = codes_of(row + first);
    HWY_ALIGN int8_t codes[2][runs * 16];
    hn::Store(hn::Sub(low, hn::Set(octets, zero)), octets, reinterpret_cast<uint8_t*>(codes[0]));
    hn::Store(hn::Sub(high, hn::Set(octets, zero)), octets, reinterpret_cast<uint8_t*>(codes[1]));
    unrolled<runs>([&](int run) WEFT_INLINE_LAMBDA {
      const Block* const block = row + first + run;
      const Vector scale = splat_half(block->scale);
      Vector offset = splat(0);
      if constexpr (requires { block->least; }) offset = hn::Neg(splat_half(block->least));
      for (int64_t i = 0; i < 32; i += lanes) {
        const Vector values = read_bytes_as_floats(floats, &codes[i / 16][run * 16 + i % 16]);
        write(hn::MulSub(values, scale, offset), out + (first + run) * 32 + i);
      }
    });
  }
}

// For Q4_K and Q5_K.
template <class Block>
float dot_groups_of_32(const RoundedRow& x, const std::byte* bytes, int64_t n) {
  const auto* block = reinterpret_cast<const Block*>(bytes);
  const hn::CappedTag<float, 8> groups;
  Vector low_total = splat(0);
  Vector high_total = splat(0);
  auto offsets = hn::Zero(groups);
  for (int64_t first = 0; first < n / 32; first += 8, ++block) {
    fetch_ahead<sizeof(Block)>(block);
    const SixBitFactors factors = SixBitFactors::unpack(block->factors);
    const auto scale = hn::Set(groups, value_of(block->scale));
    const auto offset = hn::Set(groups, value_of(block->offset));
    const auto times = [&](const std::array<uint32_t, 2>& words, size_t g,
                           const float* by) WEFT_INLINE_LAMBDA {
      const uint64_t bits = (words[0] | uint64_t{words[1]} << 32) >> (8 * g);
      return hn::Mul(read_bytes_as_floats(groups, reinterpret_cast<const int8_t*>(&bits)),
                     hn::LoadU(groups, by + first + g));
    };
    HWY_ALIGN float scales[8];
    for (size_t g = 0; g < 8; g += hn::MaxLanes(groups)) {
      hn::Store(hn::Mul(times(factors.scales, g, x.scales), scale), groups, scales + g);
      offsets = hn::MulAdd(times(factors.offsets, g, x.sums), offset, offsets);
    }
    unrolled<8 / runs>([&](int i) WEFT_INLINE_LAMBDA {
      const int run = i * runs;
      const int16_t* const at = x.codes + (first + run) * 32;
      const auto [low, high] = codes_of(*block, run);
      const Vector quad = read_quad(scales + run / 4 * 4);
      low_total = add_scaled(low_total, run_products<false>(low, at), quad, even_by_twos, run);
      high_total =
          add_scaled(high_total, run_products<false>(high, at + runs * 16), quad, odd_by_twos, run);
    });
  }
  return sum_of_lanes(hn::Add(low_total, high_total)) -
         hn::GetLane(hn::SumOfLanes(groups, offsets));
}

// For Q2_K, Q3_K and Q6_K.
template <class Block, int zero>
float dot_groups_of_16(const RoundedRow& x, const std::byte* bytes, int64_t n) {
  const auto* block = reinterpret_cast<const Block*>(bytes);
  Vector low_total = splat(0);
  Vector high_total = splat(0);
  Vector offsets = splat(0);
  for (int64_t first = 0; first < n / 16; first += 16, ++block) {
    fetch_ahead<sizeof(Block)>(block);
    const Vector scale = splat(value_of(block->scale));
    int8_t buffer[32];
    const int8_t* const factors = factors_of(*block, buffer);
    HWY_ALIGN float scales[16];
    for (int64_t g = 0; g < 16; g += lanes) {
      const Vector own = hn::Mul(read_bytes_as_floats(floats, factors + g), scale);
      write(hn::Mul(own, read(x.scales + first + g)), scales + g);
      Vector offset = own;
      if constexpr (zero == 0) {
        offset =
            hn::Mul(read_bytes_as_floats(floats, factors + 16 + g), splat(value_of(block->offset)));
      }
      offsets = hn::MulAdd(offset, read(x.sums + first + g), offsets);
    }
    unrolled<8 / runs>([&](int i) WEFT_INLINE_LAMBDA {
      const int run = i * runs;
      const int16_t* const at = x.codes + first * 16 + run * 32;
      const auto [low, high] = codes_of(*block, run);
      const float* const quads = scales + run / 4 * 8;
      low_total =
          add_scaled(low_total, run_products<false>(low, at), read_quad(quads), in_turn, run);
      high_total = add_scaled(high_total, run_products<false>(high, at + runs * 16),
                              read_quad(quads + 4), in_turn, run);
    });
  }
  return sum_of_lanes(
      hn::MulAdd(offsets, splat(zero != 0 ? -zero : -1), hn::Add(low_total, high_total)));
}

template <int group, int stretch>
void round_for(const float* x, int64_t n, const RoundedRow& out) {
  round_activations(x, n, group, stretch, out);
}

template <class Block, int zero>
constexpr BlockDot for_small_blocks(DType dtype) {
  return {dtype, round_for<32, 1>, dot_small_blocks<Block, zero>,
          dequantize_small_blocks<Block, zero>};
}

inline const BlockDot* block_dot(DType dtype) {
  static constexpr BlockDot dots[] = {
      for_small_blocks<Q4_0, 8>(DType::q4_0),
      for_small_blocks<Q4_1, 0>(DType::q4_1),
      for_small_blocks<Q5_0, 16>(DType::q5_0),
      for_small_blocks<Q5_1, 0>(DType::q5_1),
      for_small_blocks<Q8_0, 0>(DType::q8_0),
      for_small_blocks<IQ4_NL, 0>(DType::iq4_nl),
      {DType::q4_k, round_for<32, 2>, dot_groups_of_32<Q4_K>},
      {DType::q5_k, round_for<32, 2>, dot_groups_of_32<Q5_K>},
      {DType::q2_k, round_for<16, 4>, dot_groups_of_16<Q2_K, 0>},
      {DType::q3_k, round_for<16, 4>, dot_groups_of_16<Q3_K, 4>},
      {DType::q6_k, round_for<16, 4>, dot_groups_of_16<Q6_K, 32>},
  };
  for (const BlockDot& dot : dots) {
    if (dot.dtype == dtype) return &dot;
  }
  return nullptr;
}

#endif

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
