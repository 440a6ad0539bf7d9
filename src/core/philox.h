// Philox4x32-10 (Salmon et al., 2011), and how its words become draws. kernels/philox.wgsl is the
// GPU's copy, so both back ends draw the same numbers.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

namespace weft {

using PhiloxWords = std::array<uint32_t, 4>;

/// Words 0 and 1 of `key` are the seed. Words 2 and 3 number the call, and complete the counter.
inline PhiloxWords philox(uint32_t counter0, uint32_t counter1, const PhiloxWords& key) {
  PhiloxWords x = {counter0, counter1, key[2], key[3]};
  uint32_t key0 = key[0];
  uint32_t key1 = key[1];
  for (int round = 0; round < 10; ++round) {
    const uint64_t first = uint64_t{0xD2511F53} * x[0];
    const uint64_t second = uint64_t{0xCD9E8D57} * x[2];
    x = {static_cast<uint32_t>(second >> 32) ^ x[1] ^ key0, static_cast<uint32_t>(second),
         static_cast<uint32_t>(first >> 32) ^ x[3] ^ key1, static_cast<uint32_t>(first)};
    key0 += 0x9E3779B9;
    key1 += 0xBB67AE85;
  }
  return x;
}

/// In [0, 1).
inline float unit_uniform(uint32_t word) { return static_cast<float>(word >> 8) * 0x1p-24F; }

/// Elements 4 * block to 4 * block + 3 of a uniform tensor.
inline std::array<float, 4> uniform_block(uint32_t block, const PhiloxWords& key) {
  const PhiloxWords x = philox(block, 0, key);
  return {unit_uniform(x[0]), unit_uniform(x[1]), unit_uniform(x[2]), unit_uniform(x[3])};
}

/// The same for a standard normal tensor, by the Box-Muller transform.
inline std::array<float, 4> normal_block(uint32_t block, const PhiloxWords& key) {
  std::array<float, 4> u = uniform_block(block, key);
  for (int i = 0; i < 4; i += 2) {
    const float radius = std::sqrt(-2 * std::log(1 - u[i]));
    const float angle = 6.2831853F * (u[i + 1] - 0.5F);  // GPUs are accurate within ±π alone
    u[i] = radius * std::cos(angle);
    u[i + 1] = radius * std::sin(angle);
  }
  return u;
}

inline uint32_t dropout_threshold(double rate) { return std::lround(rate * 65536); }

/// Dropout spends 16 bits an element: element i takes lane i % 8 of philox(i / 8, row, key).
/// `row` is 0 for a plain tensor. In attention i is the key, and `row` is (b * H + h) * T + t.
inline bool dropout_keeps(const PhiloxWords& words, int lane, uint32_t threshold) {
  return ((words[lane / 2] >> (16 * (lane % 2))) & 0xFFFF) >= threshold;
}

}  // namespace weft
