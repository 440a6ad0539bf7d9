#include "core/quantizers.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/block_layouts.h"
#include "core/scale_search.h"

namespace weft {
namespace {

using namespace blocks;

constexpr float largest_half = 65504;

// Joins pieces of `bits` bits, from bit `shift` of each code, into stretches as Q4_K's are.
template <int bits, int stretch, int shift = 0, size_t bytes>
void pack_pieces(const uint8_t* codes, uint8_t (&pieces)[bytes]) {
  for (size_t start = 0; start < bytes; start += stretch) {
    for (int place = 0; place < 8; place += bits, codes += stretch) {
      for (int i = 0; i < stretch; ++i) {
        pieces[start + i] |= (codes[i] >> shift & ((1 << bits) - 1)) << place;
      }
    }
  }
}

// Nothing is finer than an f16 scale can tell, so a smaller one gives codes of zero.
float inverse_of(float scale) { return std::abs(scale) < 1e-30F ? 0 : 1 / scale; }

// The types of 32 round as llama.cpp's do, so that both write the same file. The value of greatest
// magnitude takes the lowest code. Returns the scale.
Half round_to_levels(const float* x, int levels, uint8_t* codes) {
  const double middle = levels / 2.0;
  const auto scale = static_cast<float>(peak_of(x, 32) / -middle);
  const double inverse = inverse_of(scale);
  for (int i = 0; i < 32; ++i) {
    const auto raised = static_cast<float>(x[i] * inverse + (middle + 0.5));
    codes[i] = std::min(static_cast<int>(raised), levels - 1);
  }
  return Half::of(scale);
}

Q4_0 make_q4_0(const float* x) {
  uint8_t codes[32];
  Q4_0 block{round_to_levels(x, 16, codes)};
  pack_pieces<4, 16>(codes, block.low);
  return block;
}

Q5_0 make_q5_0(const float* x) {
  uint8_t codes[32];
  Q5_0 block{round_to_levels(x, 32, codes)};
  pack_pieces<4, 16>(codes, block.low);
  pack_pieces<1, 1, 4>(codes, block.high);
  return block;
}

Q8_0 make_q8_0(const float* x) {
  const float scale = std::abs(peak_of(x, 32)) / 127;
  const float inverse = inverse_of(scale);
  Q8_0 block{Half::of(scale)};
  for (int i = 0; i < 32; ++i) {
    const double steps = x[i] * inverse;
    block.codes[i] = static_cast<int8_t>(steps + std::copysign(0.5, steps));
  }
  return block;
}

// The f16 unit in which the greatest of `wanted` is the factor `reach`. Among subnormal numbers it
// rounds away from zero, or that factor could fall far short.
template <size_t groups>
Half unit_for(const std::array<float, groups>& wanted, float reach) {
  const float unit = peak_of(wanted.data(), groups) / reach;
  return Half::of(std::copysign(std::min(std::abs(unit) + 0x1p-25F, largest_half), unit));
}

// A block's unit, and the factors of it that lie near the scales or offsets that were wanted.
template <size_t groups>
struct Multiples {
  using Each = std::array<float, groups>;

  Multiples(const Each& wanted, float lowest, float highest)
      : unit(unit_for(wanted, lowest < 0 ? lowest : highest)), lowest(lowest), highest(highest) {
    nearest = factors_of(wanted);
  }

  Each factors_of(Each values) const {
    const float inverse = inverse_of(unit.value());
    for (float& value : values) value = std::clamp(std::rint(value * inverse), lowest, highest);
    return values;
  }

  Each shifted(float shift) const {
    Each values = nearest;
    for (float& value : values) value = std::clamp(value + shift, lowest, highest) * unit.value();
    return values;
  }

  Half unit;
  float lowest, highest;
  Each nearest;
};

Q4_K make_q4_k(const float* x) {
  ScaleSearch<8> search(x, 0, 15);
  search.fit_with_offsets();
  const Multiples scales(search.best().scale, 0, 63);
  const Multiples offsets(search.best().offset, 0, 63);
  search.forget();
  for (const float scale_shift : {0.0F, -1.0F, 1.0F}) {
    for (const float offset_shift : {0.0F, -1.0F, 1.0F}) {
      search.try_exactly({scales.shifted(scale_shift), offsets.shifted(offset_shift)});
    }
  }

  std::array<uint8_t, 16> factors;
  std::ranges::copy(scales.factors_of(search.best().scale), factors.begin());
  std::ranges::copy(offsets.factors_of(search.best().offset), factors.begin() + 8);
  Q4_K block{scales.unit, offsets.unit, std::bit_cast<SixBitFactors>(factors).pack()};
  pack_pieces<4, 32>(search.codes().data(), block.low);
  return block;
}

Q6_K make_q6_k(const float* x) {
  ScaleSearch<16> search(x, -32, 31);
  search.fit_without_offsets();
  const Multiples scales(search.best().scale, -128, 127);
  search.forget();
  for (const float shift : {0.0F, -1.0F, 1.0F, -2.0F, 2.0F}) {
    search.try_exactly({scales.shifted(shift)});
  }

  Q6_K block{.scale = scales.unit};
  std::ranges::copy(scales.factors_of(search.best().scale), block.factors);
  const auto codes = search.codes();
  pack_pieces<4, 64>(codes.data(), block.low);
  pack_pieces<2, 32, 4>(codes.data(), block.high);
  return block;
}

template <auto make>
void pack(const float* values, std::byte* bytes) {
  const auto block = make(values);
  std::memcpy(bytes, &block, sizeof block);
}

constexpr Quantizer quantizers[] = {
    {DType::q4_0, 8 * largest_half, pack<make_q4_0>},
    {DType::q5_0, 16 * largest_half, pack<make_q5_0>},
    {DType::q8_0, 127 * largest_half, pack<make_q8_0>},
    {DType::q4_k, 63 * largest_half, pack<make_q4_k>},
    {DType::q6_k, 127 * 32 * largest_half, pack<make_q6_k>},
};

}  // namespace

const Quantizer* quantizer_for(DType dtype) {
  const auto* const found = std::ranges::find(quantizers, dtype, &Quantizer::dtype);
  return found != std::end(quantizers) ? found : nullptr;
}

}  // namespace weft
