#include "core/scale_search.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace weft {

float peak_of(const float* x, int count) {
  float magnitude = 0;
  for (int i = 0; i < count; ++i) magnitude = std::max(magnitude, std::abs(x[i]));
  return *std::find_if(x, x + count, [=](float value) { return std::abs(value) == magnitude; });
}

template <int groups>
ScaleSearch<groups>::ScaleSearch(const float* values, float lowest_code, float highest_code)
    : lowest_code_(lowest_code), highest_code_(highest_code) {
  for (int g = 0; g < groups; ++g, values += size) {
    float squares = 0;
    for (int i = 0; i < size; ++i) squares += values[i] * values[i];
    const float inverse_rms = 1 / std::sqrt(squares / size + 1e-30F);
    for (int i = 0; i < size; ++i) {
      x_[i][g] = values[i];
      weight_[i][g] = 1 + std::abs(values[i]) * inverse_rms;
      least_[g] = std::min(least_[g], values[i]);
      greatest_[g] = std::max(greatest_[g], values[i]);
      sum_of_weights_[g] += weight_[i][g];
      sum_of_x_[g] += weight_[i][g] * values[i];
    }
  }
  forget();
}

template <int groups>
void ScaleSearch<groups>::forget() {
  best_error_.fill(std::numeric_limits<double>::infinity());
}

// A coarser grid often happens to lie closer to so few values, so the peak tries many codes.
template <int groups>
void ScaleSearch<groups>::fit_without_offsets() {
  for (int trial = 0; trial < 16; ++trial) {
    const float peak_code = lowest_code_ - 0.6F + 0.3F * static_cast<float>(trial);
    Grids grids{};
    for (int g = 0; g < groups; ++g) {
      grids.scale[g] = (greatest_[g] > -least_[g] ? greatest_[g] : least_[g]) / peak_code;
    }
    try_refitted(grids, false);
  }
}

// Each end of a group's range tries several places around its end of the grid.
template <int groups>
void ScaleSearch<groups>::fit_with_offsets() {
  constexpr float overhangs[] = {-0.3F, 0, 0.3F, 0.6F};  // in codes
  for (const float below : overhangs) {
    for (const float above : overhangs) {
      Grids grids;
      for (int g = 0; g < groups; ++g) {
        grids.scale[g] = (greatest_[g] - least_[g]) / (highest_code_ + below + above);
        grids.offset[g] = -least_[g] - below * grids.scale[g];
      }
      try_refitted(grids, true);
    }
  }
  try_refitted(best_, true);
}

template <int groups>
void ScaleSearch<groups>::try_exactly(const Grids& grids) {
  keep_better(grids, sums_on(grids));
}

template <int groups>
std::array<uint8_t, 256> ScaleSearch<groups>::codes() const {
  const Values nearest = nearest_codes(best_);
  std::array<uint8_t, 256> codes;
  for (int g = 0; g < groups; ++g) {
    for (int i = 0; i < size; ++i) {
      codes[g * size + i] = static_cast<uint8_t>(nearest[i][g] - lowest_code_);
    }
  }
  return codes;
}

template <int groups>
auto ScaleSearch<groups>::nearest_codes(const Grids& grids) const -> Values {
  constexpr float rounder = 0x1.8p23F;  // a sum with it has no fraction
  Each inverse;
  for (int g = 0; g < groups; ++g) {
    inverse[g] = std::abs(grids.scale[g]) < 1e-20F ? 0 : 1 / grids.scale[g];
  }
  const Each offset = grids.offset;
  const float lowest = lowest_code_;
  const float highest = highest_code_;
  Values codes;
  for (int i = 0; i < size; ++i) {
    for (int g = 0; g < groups; ++g) {
      const float code = (x_[i][g] + offset[g]) * inverse[g] + rounder - rounder;
      const float raised = code > lowest ? code : lowest;
      codes[i][g] = raised < highest ? raised : highest;
    }
  }
  return codes;
}

template <int groups>
auto ScaleSearch<groups>::sums_on(const Grids& grids) const -> Sums {
  const Values codes = nearest_codes(grids);
  Each q{}, qq{}, qx{};
  for (int i = 0; i < size; ++i) {
    for (int g = 0; g < groups; ++g) {
      const float weighted = weight_[i][g] * codes[i][g];
      q[g] += weighted;
      qq[g] += weighted * codes[i][g];
      qx[g] += weighted * x_[i][g];
    }
  }
  return {q, qq, qx};
}

template <int groups>
void ScaleSearch<groups>::try_refitted(const Grids& grids, bool with_offsets) {
  const Sums sums = sums_on(grids);
  Grids fitted{};
  for (int g = 0; g < groups; ++g) {
    const float w = sum_of_weights_[g];
    if (with_offsets) {
      // It is about w² times the variance of the codes, which is 0 where they are all alike.
      const float spread = w * sums.qq[g] - sums.q[g] * sums.q[g];
      const float slope = spread > w / 2 ? (w * sums.qx[g] - sums.q[g] * sum_of_x_[g]) / spread : 0;
      fitted.offset[g] = std::max((std::max(slope, 0.0F) * sums.q[g] - sum_of_x_[g]) / w, 0.0F);
    }
    if (sums.qq[g] > 0) fitted.scale[g] = (sums.qx[g] + fitted.offset[g] * sums.q[g]) / sums.qq[g];
  }
  keep_better(fitted, sums);
}

template <int groups>
void ScaleSearch<groups>::keep_better(const Grids& grids, const Sums& sums) {
  for (int g = 0; g < groups; ++g) {
    const double scale = grids.scale[g];
    const double offset = grids.offset[g];
    // Less the sum of the squares of the values, which no grid changes.
    const double error = scale * (scale * sums.qq[g] - 2 * (sums.qx[g] + offset * sums.q[g])) +
                         offset * (offset * sum_of_weights_[g] + 2 * sum_of_x_[g]);
    const bool is_better = error < best_error_[g];
    best_error_[g] = is_better ? error : best_error_[g];
    best_.scale[g] = is_better ? grids.scale[g] : best_.scale[g];
    best_.offset[g] = is_better ? grids.offset[g] : best_.offset[g];
  }
}

template class ScaleSearch<8>;
template class ScaleSearch<16>;

}  // namespace weft
