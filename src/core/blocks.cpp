// The loops here have fixed lengths and write through restricted pointers, so that compilers
// vectorise them.
#include "core/blocks.h"

#include <algorithm>
#include <cstring>

#include "core/block_layouts.h"
#include "core/fail.h"

namespace weft {
namespace {

using namespace blocks;

constexpr int run = UnpackedBlocks::run;

// Where one block's runs go.
struct Groups {
  float* scales;
  float* offsets;

  template <int size>
  void set(int group, float scale, float offset = 0) const {
    std::fill_n(scales + group * (size / run), size / run, scale);
    std::fill_n(offsets + group * (size / run), size / run, offset);
  }
};

// Adds pieces of `bits` bits, times `weight`, to `count` codes. Byte i of a stretch holds pieces of
// codes i, i + stretch, and so on.
template <int bits, int stretch, int count, int weight = 1, int shift = 0>
void add_pieces(const uint8_t* __restrict pieces, int8_t* __restrict codes) {
  for (int i = 0; i < stretch; ++i) {
    const auto piece = static_cast<uint8_t>(pieces[i] >> shift & ((1 << bits) - 1));
    codes[i] = static_cast<int8_t>(codes[i] + piece * weight);
  }
  if constexpr (count > stretch) {
    constexpr int next = (shift + bits) % 8;
    add_pieces<bits, stretch, count - stretch, weight, next>(pieces + (next == 0 ? stretch : 0),
                                                             codes + stretch);
  }
}

void add_fifth_bits(const uint8_t* high, int8_t* __restrict codes) {
  static constexpr auto spread = [] {
    std::array<std::array<int8_t, 8>, 256> table{};
    for (int byte = 0; byte < 256; ++byte) {
      for (int bit = 0; bit < 8; ++bit) table[byte][bit] = (byte >> bit & 1) != 0 ? 16 : 0;
    }
    return table;
  }();
  for (int byte = 0; byte < 4; ++byte, codes += 8) {
    for (int i = 0; i < 8; ++i) codes[i] = static_cast<int8_t>(codes[i] + spread[high[byte]][i]);
  }
}

// Starts `count` codes at `least`, and adds their low bits.
template <int bits, int stretch, int count>
void set_low_bits(const uint8_t* low, int8_t least, int8_t* codes) {
  std::fill_n(codes, count, least);
  add_pieces<bits, stretch, count>(low, codes);
}

void unpack(const Q4_0& block, int8_t* codes, Groups groups) {
  set_low_bits<4, 16, 32>(block.low, -8, codes);
  groups.set<32>(0, block.scale.value());
}

void unpack(const Q4_1& block, int8_t* codes, Groups groups) {
  set_low_bits<4, 16, 32>(block.low, 0, codes);
  groups.set<32>(0, block.scale.value(), -block.least.value());
}

void unpack(const Q5_0& block, int8_t* codes, Groups groups) {
  set_low_bits<4, 16, 32>(block.low, -16, codes);
  add_fifth_bits(block.high, codes);
  groups.set<32>(0, block.scale.value());
}

void unpack(const Q5_1& block, int8_t* codes, Groups groups) {
  set_low_bits<4, 16, 32>(block.low, 0, codes);
  add_fifth_bits(block.high, codes);
  groups.set<32>(0, block.scale.value(), -block.least.value());
}

void unpack(const Q8_0& block, int8_t* codes, Groups groups) {
  std::memcpy(codes, block.codes, sizeof block.codes);
  groups.set<32>(0, block.scale.value());
}

void unpack(const IQ4_NL& block, int8_t* codes, Groups groups) {
  for (int i = 0; i < 16; ++i) {
    const uint8_t pair = block.low[i];
    codes[i] = iq4_levels[pair & 15];
    codes[i + 16] = iq4_levels[pair >> 4];
  }
  groups.set<32>(0, block.scale.value());
}

void unpack(const Q2_K& block, int8_t* codes, Groups groups) {
  set_low_bits<2, 32, 256>(block.low, 0, codes);
  const float scale = block.scale.value();
  const float offset = block.offset.value();
  for (int g = 0; g < 16; ++g) {
    groups.set<16>(g, scale * static_cast<float>(block.factors[g] & 15),
                   offset * static_cast<float>(block.factors[g] >> 4));
  }
}

void set_signed_factors(const int8_t* factors, float scale, Groups groups) {
  float scales[16];
  for (int g = 0; g < 16; ++g) scales[g] = scale * static_cast<float>(factors[g]);
  std::copy_n(scales, 16, groups.scales);
  std::fill_n(groups.offsets, 16, 0.0F);
}

void unpack(const Q3_K& block, int8_t* codes, Groups groups) {
  set_low_bits<2, 32, 256>(block.low, -4, codes);
  add_pieces<1, 32, 256, 4>(block.high, codes);
  int8_t factors[16];
  set_low_bits<4, 8, 16>(block.low_factors, -32, factors);
  add_pieces<2, 4, 16, 16>(block.high_factors, factors);
  set_signed_factors(factors, block.scale.value(), groups);
}

template <class Block>
void set_six_bit_factors(const Block& block, Groups groups) {
  const auto factors = std::bit_cast<std::array<uint8_t, 16>>(SixBitFactors::unpack(block.factors));
  const float scale = block.scale.value();
  const float offset = block.offset.value();
  for (int g = 0; g < 8; ++g) {
    groups.set<32>(g, scale * static_cast<float>(factors[g]),
                   offset * static_cast<float>(factors[g + 8]));
  }
}

void unpack(const Q4_K& block, int8_t* codes, Groups groups) {
  set_low_bits<4, 32, 256>(block.low, 0, codes);
  set_six_bit_factors(block, groups);
}

void unpack(const Q5_K& block, int8_t* codes, Groups groups) {
  set_low_bits<4, 32, 256>(block.low, 0, codes);
  add_pieces<1, 32, 256, 16>(block.high, codes);
  set_six_bit_factors(block, groups);
}

void unpack(const Q6_K& block, int8_t* codes, Groups groups) {
  set_low_bits<4, 64, 256>(block.low, -32, codes);
  add_pieces<2, 32, 256, 16>(block.high, codes);
  set_signed_factors(block.factors, block.scale.value(), groups);
}

void unpack(const Q8_K& block, int8_t* codes, Groups groups) {
  std::memcpy(codes, block.codes, sizeof block.codes);
  groups.set<256>(0, std::bit_cast<float>(block.scale));
}

template <class Block, int size>
void unpack_all(const std::byte* bytes, int64_t count, UnpackedBlocks& out) {
  const auto* block = reinterpret_cast<const Block*>(bytes);
  for (int64_t at = 0; at < count; at += size, ++block) {
    unpack(*block, out.codes + at, {out.scales + at / run, out.offsets + at / run});
  }
}

}  // namespace

void unpack_blocks(DType dtype, const std::byte* blocks, int64_t count, UnpackedBlocks& out) {
  // clang-format off
  switch (dtype) {
    case DType::q4_0:   return unpack_all<Q4_0, 32>(blocks, count, out);
    case DType::q4_1:   return unpack_all<Q4_1, 32>(blocks, count, out);
    case DType::q5_0:   return unpack_all<Q5_0, 32>(blocks, count, out);
    case DType::q5_1:   return unpack_all<Q5_1, 32>(blocks, count, out);
    case DType::q8_0:   return unpack_all<Q8_0, 32>(blocks, count, out);
    case DType::iq4_nl: return unpack_all<IQ4_NL, 32>(blocks, count, out);
    case DType::q2_k:   return unpack_all<Q2_K, 256>(blocks, count, out);
    case DType::q3_k:   return unpack_all<Q3_K, 256>(blocks, count, out);
    case DType::q4_k:   return unpack_all<Q4_K, 256>(blocks, count, out);
    case DType::q5_k:   return unpack_all<Q5_K, 256>(blocks, count, out);
    case DType::q6_k:   return unpack_all<Q6_K, 256>(blocks, count, out);
    case DType::q8_k:   return unpack_all<Q8_K, 256>(blocks, count, out);
    default:            fail<ArgumentError>("dequantize", "{} is not quantized", dtype);
  }
  // clang-format on
}

void dequantize_blocks(DType dtype, const std::byte* blocks, int64_t count, float* out) {
  UnpackedBlocks unpacked;
  for (int64_t at = 0; at < count; at += UnpackedBlocks::capacity) {
    const int64_t n = std::min(UnpackedBlocks::capacity, count - at);
    unpack_blocks(dtype, blocks + byte_size(dtype, at), n, unpacked);
    for (int64_t i = 0; i < n; ++i) {
      out[at + i] = unpacked.scales[i / run] * static_cast<float>(unpacked.codes[i]) -
                    unpacked.offsets[i / run];
    }
  }
}

}  // namespace weft
