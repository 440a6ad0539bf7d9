#pragma once

#include <array>
#include <mutex>

#include "weft/sci/engine.h"

namespace weft::random {

/// The output of PCG64 or xoshiro256**. Hold `mutex` to use it.
class HostStream {
 public:
  HostStream(Algorithm algorithm, std::span<const uint32_t> entropy);

  uint64_t next64();
  /// The low half of an output and then its high half, as in NumPy.
  uint32_t next32() {
    has_half = !has_half;
    if (!has_half) return half;
    const uint64_t whole = next64();
    half = static_cast<uint32_t>(whole >> 32);
    return static_cast<uint32_t>(whole);
  }

  std::mutex mutex;
  std::array<uint64_t, 4> words{};
  bool has_half = false;
  uint32_t half = 0;

 private:
  Algorithm algorithm_;
};

/// The high half of a product of 128 bits.
inline uint64_t high_product(uint64_t a, uint64_t b) {
  constexpr uint64_t low = 0xFFFFFFFF;
  const uint64_t cross = (a >> 32) * (b & low) + ((a & low) * (b & low) >> 32);
  const uint64_t middle = (a & low) * (b >> 32) + (cross & low);
  return (a >> 32) * (b >> 32) + (cross >> 32) + (middle >> 32);
}

}  // namespace weft::random
