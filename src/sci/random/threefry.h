// Threefry4x32-20 (Salmon et al., 2011). gpu/stream.wgsl has the GPU's copy.
#pragma once

#include <bit>

#include "core/philox.h"

namespace weft::random {

inline PhiloxWords threefry(PhiloxWords x, const PhiloxWords& key) {
  constexpr int turns[8][2] = {{10, 26}, {11, 21}, {13, 27}, {23, 5},
                               {6, 20},  {17, 11}, {25, 10}, {18, 20}};
  const uint32_t schedule[] = {key[0], key[1], key[2], key[3],
                               0x1BD11BDA ^ key[0] ^ key[1] ^ key[2] ^ key[3]};
  for (uint32_t injection = 0;; ++injection) {
    for (uint32_t i = 0; i < 4; ++i) x[i] += schedule[(injection + i) % 5];
    x[3] += injection;
    if (injection == 5) return x;
    for (uint32_t round = 0; round < 4; ++round) {
      const auto& [first, second] = turns[4 * (injection % 2) + round];
      const uint32_t a = x[0] + x[1];
      const uint32_t b = x[2] + x[3];
      x = {a, std::rotl(x[3], second) ^ b, b, std::rotl(x[1], first) ^ a};
    }
  }
}

}  // namespace weft::random
