#pragma once

#include <cstdint>

namespace weft::train {

inline constexpr int64_t digit_side = 28;  ///< in pixels
inline constexpr int64_t digit_classes = 10;

}  // namespace weft::train
