#pragma once

#include <cstdint>

#include "weft/tensor.h"

namespace weft::test {

inline constexpr DType quantized_dtypes[] = {DType::q4_0, DType::q4_1, DType::q5_0, DType::q5_1,
                                             DType::q8_0, DType::q2_k, DType::q3_k, DType::q4_k,
                                             DType::q5_k, DType::q6_k, DType::q8_k, DType::iq4_nl};

/// A quantized CPU tensor in which every bit of every code and factor is random. Its scales are
/// finite, of either sign, and such that the values are about 1 in size.
Tensor random_blocks(DType dtype, const Shape& shape, uint64_t seed);

}  // namespace weft::test
