#include "support/blocks.h"

#include <cstddef>
#include <cstring>
#include <random>
#include <vector>

#include "core/block_layouts.h"
#include "core/fail.h"

namespace weft::test {
namespace {

using namespace blocks;

struct Scale {
  size_t at;      // in the block
  float divisor;  // the usual size of the integers that it multiplies
};

std::vector<Scale> scales_of(DType dtype) {
  // clang-format off
  switch (dtype) {
    case DType::q4_0:   return {{0, 4}};
    case DType::q4_1:   return {{0, 10}, {offsetof(Q4_1, least), 2}};
    case DType::q5_0:   return {{0, 8}};
    case DType::q5_1:   return {{0, 20}, {offsetof(Q5_1, least), 2}};
    case DType::q8_0:
    case DType::q8_k:
    case DType::iq4_nl: return {{0, 64}};
    case DType::q2_k:   return {{offsetof(Q2_K, scale), 20}, {offsetof(Q2_K, offset), 16}};
    case DType::q3_k:   return {{offsetof(Q3_K, scale), 40}};
    case DType::q4_k:   return {{0, 360}, {offsetof(Q4_K, offset), 64}};
    case DType::q5_k:   return {{0, 720}, {offsetof(Q5_K, offset), 64}};
    case DType::q6_k:   return {{offsetof(Q6_K, scale), 1200}};
    default:            fail<ArgumentError>("random_blocks", "{} is not quantized", dtype);
  }
  // clang-format on
}

}  // namespace

Tensor random_blocks(DType dtype, const Shape& shape, uint64_t seed) {
  const std::vector<Scale> scales = scales_of(dtype);
  std::mt19937_64 random(seed);
  std::vector<std::byte> bytes(byte_size(dtype, shape.numel()));
  for (std::byte& byte : bytes) byte = static_cast<std::byte>(random());
  for (size_t block = 0; block < bytes.size(); block += byte_size(dtype)) {
    for (const auto& [at, divisor] : scales) {
      const float size = (0.5F + static_cast<float>(random() % 4096) / 6000) / divisor;
      const float scale = random() % 2 == 0 ? size : -size;
      const Half half = Half::of(scale);
      if (dtype == DType::q8_k) {
        std::memcpy(&bytes[block + at], &scale, sizeof scale);
      } else {
        std::memcpy(&bytes[block + at], &half, sizeof half);
      }
    }
  }
  return Tensor::from_bytes(bytes, shape, dtype);
}

}  // namespace weft::test
