// Checks on the settings of new layers.
#pragma once

#include <cmath>
#include <cstdint>
#include <string_view>

#include "core/fail.h"

namespace weft::nn {

inline void check_share(std::string_view layer, std::string_view name, double value) {
  if (std::isnan(value) || value < 0 || value > 1) {
    fail<ArgumentError>(layer, "{} must be from 0 to 1, but is {}", name, value);
  }
}

/// Checks that a positive `total` splits evenly into `parts`.
inline void check_split(std::string_view layer, int64_t total, std::string_view total_name,
                        int64_t parts, std::string_view parts_name) {
  if (total <= 0 || parts <= 0 || total % parts != 0) {
    fail<ArgumentError>(layer, "{} {} cannot be split into {} {}", total, total_name, parts,
                        parts_name);
  }
}

}  // namespace weft::nn
