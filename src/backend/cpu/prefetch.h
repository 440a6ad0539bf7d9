// Hints that bring memory into the cache before it is needed. No address needs to be valid.
#pragma once

#include <hwy/cache_control.h>

#include <cstdint>
#include <utility>

#include "backend/cpu/layout.h"
#include "core/rounding.h"

namespace weft::cpu {

constexpr int64_t cache_line = 64;

// GCC drops a call of a function that holds nothing but a hint, unless it is inlined first.
HWY_INLINE void prefetch(uintptr_t address) {
  hwy::Prefetch(reinterpret_cast<const char*>(address));  // NOLINT(performance-no-int-to-ptr)
}

HWY_INLINE void prefetch(const void* from, int64_t bytes_ahead) {
  prefetch(reinterpret_cast<uintptr_t>(from) + bytes_ahead);
}

/// Addresses for a loop to hint at, one in each of its rounds.
struct Sweep {
  uintptr_t address;
  int64_t step;
};

/// Cuts the memory that a kernel needs next into sweeps, so that it arrives amid the arithmetic. A
/// burst of hints would stall the kernel as the loads themselves do.
class Prefetcher {
 public:
  /// Ignores a matrix that is dense along neither axis.
  void add(const Matrix& matrix, int64_t rows, int64_t columns) {
    const Line& line = matrix.first_row;
    if (line.stride == 1) {
      add(line.data, matrix.row_stride * line.item_bytes, rows, columns * line.item_bytes);
    } else if (matrix.row_stride == 1) {
      add(line.data, line.stride * line.item_bytes, columns, rows * line.item_bytes);
    }
  }

  /// For a loop of so many rounds. Leaves `sweep` as it is when none is left.
  void take(int64_t rounds, Sweep& sweep) {
    if (current_ == count_) return;
    Region& region = regions_[current_];
    const int64_t left = region.length - done_;
    sweep = {region.start + static_cast<uintptr_t>(done_ * region.step), region.step};
    done_ += rounds;
    if (left > rounds) return;
    if (2 * left <= rounds && region.step == pace) sweep.step = pace / 2;  // to overshoot less
    done_ = 0;
    region.start += region.gap;
    if (--region.lines == 0) ++current_;
  }

 private:
  // Lines of `length` hints, which start `gap` bytes apart.
  struct Region {
    uintptr_t start;
    int64_t step, length, gap, lines;
  };
  static constexpr int64_t pace = 32;  // bytes a round along a row: about what memory can supply
  static constexpr int most_regions = 8;

  void add(const std::byte* first, int64_t stride_bytes, int64_t rows, int64_t bytes) {
    if (rows <= 0 || bytes <= 0 || count_ == most_regions) return;
    if (stride_bytes == bytes) bytes *= std::exchange(rows, 1);
    const auto start = reinterpret_cast<uintptr_t>(first);
    const int64_t along = ceil_div(bytes, pace);
    regions_[count_++] =
        rows > along ? Region{start, stride_bytes, rows, cache_line, ceil_div(bytes, cache_line)}
                     : Region{start, pace, along, stride_bytes, rows};
  }

  Region regions_[most_regions];
  int count_ = 0, current_ = 0;
  int64_t done_ = 0;
};

}  // namespace weft::cpu
