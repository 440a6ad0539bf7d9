// The 8-bit floats of the OCP specification, rounding to nearest even.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace weft::cpu {

template <int mantissa_bits, int exponent_bias, int largest_code, bool has_infinity>
struct Float8 {
  static constexpr int nan_code = 0x7F;
  // Without an infinity, what is too large saturates, as in PyTorch.
  static constexpr int overflow_code = has_infinity ? largest_code + 1 : largest_code;
  static constexpr int least_exponent = 1 - exponent_bias;

  static float decode(uint8_t bits) {
    const int code = bits & 0x7F;
    const int binade = std::max((code >> mantissa_bits) - 1, 0);
    float magnitude = std::ldexp(static_cast<float>(code - (binade << mantissa_bits)),
                                 binade + least_exponent - mantissa_bits);
    if (code > largest_code) {
      using Limits = std::numeric_limits<float>;
      magnitude = code == overflow_code ? Limits::infinity() : Limits::quiet_NaN();
    }
    return (bits & 0x80) != 0 ? -magnitude : magnitude;
  }

  static uint8_t encode(float value) {
    const int sign = std::signbit(value) ? 0x80 : 0;
    if (std::isnan(value)) return sign | nan_code;
    const float magnitude = std::min(std::abs(value), 0x1p20F);
    const int exponent = std::max(std::ilogb(magnitude), least_exponent);
    // A mantissa that rounds up to the next power of two carries into the exponent.
    const auto steps = static_cast<int>(std::rint(std::ldexp(magnitude, mantissa_bits - exponent)));
    return sign | std::min(((exponent - least_exponent) << mantissa_bits) + steps, overflow_code);
  }
};

using E4M3 = Float8<3, 7, 0x7E, false>;
using E5M2 = Float8<2, 15, 0x7B, true>;

}  // namespace weft::cpu
