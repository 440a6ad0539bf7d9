#pragma once

#include "backend/cpu/primitives.h"
#include "core/kernel_args.h"

namespace weft::cpu {

inline PhiloxWords read_key(const uint32_t* words) {
  return {words[0], words[1], words[2], words[3]};
}

/// Draws a DropoutMask.
class Dropout {
 public:
  explicit Dropout(const DropoutMask& mask)
      : active_(mask.key.defined()),
        draw_{active_ ? read_key(host_pointer<uint32_t>(mask.key)) : PhiloxWords{},
              dropout_threshold(mask.rate), mask.rate < 1 ? 1 / (1 - mask.rate) : 0} {
    if (!active_ || mask.key.numel() == 4) return;
    first_block_ = host_pointer<uint32_t>(mask.key)[4];
    first_row_ = host_pointer<uint32_t>(mask.key)[5];
  }

  bool active() const { return active_; }

  /// 0 or 1 / (1 - rate) for `count` elements of a row, from `first`, a multiple of 8.
  template <class T>
  void draw_factors(int64_t row, int64_t first, int64_t count, T* out) const {
    primitives<T>().dropout_factors(draw_, first_row_ + row, 8 * first_block_ + first, out, count);
  }

 private:
  bool active_;
  DropoutDraw draw_;
  int64_t first_block_ = 0, first_row_ = 0;
};

}  // namespace weft::cpu
