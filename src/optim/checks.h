#pragma once

#include <cmath>
#include <string_view>

#include "core/fail.h"

namespace weft::optim {

inline void check_not_negative(std::string_view where, std::string_view name, double value) {
  if (value < 0 || !std::isfinite(static_cast<float>(value))) {
    fail<ArgumentError>(where, "{} must be finite and not negative, but is {}", name, value);
  }
}

inline void check_fraction(std::string_view where, std::string_view name, double value) {
  if (std::isnan(value) || value < 0 || value >= 1) {
    fail<ArgumentError>(where, "{} must be at least 0 and below 1, but is {}", name, value);
  }
}

}  // namespace weft::optim
