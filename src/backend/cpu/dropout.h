#pragma once

#include <algorithm>

#include "core/kernel_args.h"
#include "core/philox.h"
#include "core/storage.h"

namespace weft::cpu {

inline PhiloxWords read_key(const uint32_t* words) {
  return {words[0], words[1], words[2], words[3]};
}

/// Draws a DropoutMask.
class Dropout {
 public:
  explicit Dropout(const DropoutMask& mask)
      : active_(mask.key.defined()),
        key_(active_ ? read_key(host_pointer<uint32_t>(mask.key)) : PhiloxWords{}),
        threshold_(dropout_threshold(mask.rate)),
        kept_factor_(mask.rate < 1 ? 1 / (1 - mask.rate) : 0) {}

  bool active() const { return active_; }

  /// 0 or 1 / (1 - rate) for `count` elements of a row, from `first`, a multiple of 8.
  template <class T>
  void draw_factors(int64_t row, int64_t first, int64_t count, T* out) const {
    const T factors[] = {0, static_cast<T>(kept_factor_)};  // a branch here would be unpredictable
    for (int64_t i = 0; i < count; i += 8) {
      const PhiloxWords words = philox((first + i) / 8, row, key_);
      for (int lane = 0; lane < std::min<int64_t>(8, count - i); ++lane) {
        out[i + lane] = factors[dropout_keeps(words, lane, threshold_)];
      }
    }
  }

 private:
  bool active_;
  PhiloxWords key_;
  uint32_t threshold_;
  double kept_factor_;
};

}  // namespace weft::cpu
