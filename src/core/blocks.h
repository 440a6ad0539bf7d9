// The values in GGUF's quantized blocks.
#pragma once

#include <cstddef>
#include <cstdint>

#include "weft/dtype.h"

namespace weft {

/// The form that every quantized type opens into: value i is
/// scales[i / run] * codes[i] - offsets[i / run].
struct UnpackedBlocks {
  static constexpr int64_t capacity = 256;
  static constexpr int64_t run = 16;

  int8_t codes[capacity];
  float scales[capacity / run];
  float offsets[capacity / run];
};

/// `count` values in whole blocks, and at most the capacity. The blocks need no alignment.
void unpack_blocks(DType dtype, const std::byte* blocks, int64_t count, UnpackedBlocks& out);

/// Any `count` of values in whole blocks, by plain loops.
void dequantize_blocks(DType dtype, const std::byte* blocks, int64_t count, float* out);

}  // namespace weft
