// What writing and reading a saved network agree on. docs/nn.md describes the format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include "weft/ops/conv.h"

namespace weft::nn::network {

inline constexpr char metadata_key[] = "weft.network";
inline constexpr int64_t version = 1;

inline constexpr size_t max_description_bytes = size_t{1} << 20;
inline constexpr int max_layers = 4096;
inline constexpr int max_nesting = 16;
/// Of a window, stride, padding or dilation. No tensor of the file backs these, so they could
/// otherwise ask for any amount of memory.
template <class Size>
inline constexpr int64_t max_extent = std::is_same_v<Size, Size2d> ? 1024 : 65536;

/// "2.0" is the first layer of the Sequential at index 2.
inline std::string layer_name(const std::string& parent, size_t index) {
  return (parent.empty() ? "" : parent + ".") + std::to_string(index);
}

}  // namespace weft::nn::network
