// Choosing the scales and codes of quantized blocks.
#pragma once

#include <cstddef>

#include "weft/dtype.h"

namespace weft {

struct Quantizer {
  DType dtype;
  /// The greatest magnitude that f16 scales can reach.
  float limit;
  /// Writes one block, from finite values within the limit.
  void (*pack)(const float* values, std::byte* block);
};

/// Null if there is none for this type.
const Quantizer* quantizer_for(DType dtype);

}  // namespace weft
