// The bytes of one block of each quantized dtype, as GGUF stores them. No struct needs alignment.
//
// Unless a comment says otherwise, byte i of `low` holds the low four bits of code i in its low
// nibble, and of code i + 16 in its high nibble. Bit i of `high` is the fifth bit of code i.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "core/half.h"

namespace weft::blocks {

struct Half {
  std::array<uint8_t, 2> bytes;

  static Half of(float value) { return std::bit_cast<Half>(f32_to_f16(value)); }
  uint16_t bits() const { return std::bit_cast<uint16_t>(bytes); }
  float value() const { return f16_to_f32(bits()); }
};

/// scale · (code − 8)
struct Q4_0 {
  Half scale;
  uint8_t low[16];
};

/// scale · code + least
struct Q4_1 {
  Half scale, least;
  uint8_t low[16];
};

/// scale · (code − 16)
struct Q5_0 {
  Half scale;
  uint8_t high[4], low[16];
};

/// scale · code + least
struct Q5_1 {
  Half scale, least;
  uint8_t high[4], low[16];
};

struct Q8_0 {
  Half scale;
  int8_t codes[32];
};

/// scale · iq4_levels[code]
struct IQ4_NL {
  Half scale;
  uint8_t low[16];
};
inline constexpr int8_t iq4_levels[16] = {-127, -104, -83, -65, -49, -35, -22, -10,
                                          1,    13,   25,  38,  53,  69,  89,  113};

// The K types cut 256 values into groups. A group's scale is the block's times a small integer
// factor, and so is its offset, which is subtracted. A field of b-bit pieces is cut into stretches
// of 32 bytes, where byte i holds pieces of codes i, i + 32, … from its lowest bits up.

/// Groups of 16. A factor's low nibble is for the scale, and its high nibble for the offset.
struct Q2_K {
  uint8_t factors[16], low[64];
  Half scale, offset;
};

/// Groups of 16, with codes from −4 and six-bit factors from −32.
struct Q3_K {
  uint8_t high[32], low[64], low_factors[8], high_factors[4];
  Half scale;
};

/// The six-bit factors of eight groups' scales and offsets.
struct SixBitFactors {
  std::array<uint32_t, 2> scales, offsets;  // a byte each

  static SixBitFactors unpack(const std::array<uint8_t, 12>& packed) {
    const auto [first, second, nibbles] = std::bit_cast<std::array<uint32_t, 3>>(packed);
    return {{first & 0x3F3F3F3F, (nibbles & 0x0F0F0F0F) | (first >> 2 & 0x30303030)},
            {second & 0x3F3F3F3F, (nibbles >> 4 & 0x0F0F0F0F) | (second >> 2 & 0x30303030)}};
  }
  std::array<uint8_t, 12> pack() const {
    return std::bit_cast<std::array<uint8_t, 12>>(std::array<uint32_t, 3>{
        scales[0] | (scales[1] & 0x30303030) << 2, offsets[0] | (offsets[1] & 0x30303030) << 2,
        (scales[1] & 0x0F0F0F0F) | (offsets[1] & 0x0F0F0F0F) << 4});
  }
};

/// Groups of 32.
struct Q4_K {
  Half scale, offset;
  std::array<uint8_t, 12> factors;
  uint8_t low[128];
};

struct Q5_K {
  Half scale, offset;
  std::array<uint8_t, 12> factors;
  uint8_t high[32], low[128];
};

/// Groups of 16, with codes from −32. The stretches of `low` are 64 bytes long.
struct Q6_K {
  uint8_t low[128], high[64];
  int8_t factors[16];
  Half scale;
};

/// One group. `sums` repeats the sum of each 16 codes, and is not read.
struct Q8_K {
  std::array<uint8_t, 4> scale;  // f32
  int8_t codes[256];
  uint8_t sums[32];
};

}  // namespace weft::blocks
