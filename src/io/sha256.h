#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace weft {

/// SHA-256 for builds without libcrypto. Use Digest, which takes the faster of the two.
class Sha256 {
 public:
  void add(std::string_view bytes);
  /// In lower-case hexadecimal. Nothing may be added after it.
  std::string finish();

 private:
  static constexpr size_t block_bytes = 64;

  void compress_block();

  std::array<uint32_t, 8> state_ = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                    0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
  std::array<uint8_t, block_bytes> block_{};
  uint64_t length_ = 0;
};

}  // namespace weft
