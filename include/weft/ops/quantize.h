#pragma once

#include "weft/tensor.h"

namespace weft {

/// Whether quantize() writes this type: q4_0, q5_0, q8_0, q4_k or q6_k.
bool can_quantize(DType dtype);

/// Packs a floating or quantized CPU tensor into blocks along its last axis, which the block size
/// must divide. The result is outside any graph, and `cast` gives its values back. Throws
/// ArgumentError if a value is not finite, or too large for the type's f16 scales.
Tensor quantize(const Tensor& x, DType dtype);

}  // namespace weft
