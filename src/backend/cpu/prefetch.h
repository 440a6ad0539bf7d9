// Hints that bring memory into the second-level cache. No address needs to be valid.
//
// A hint for the first level holds one of a few buffers until its line arrives, which limits a
// core's bandwidth. The second level can wait for several times as many lines.
#pragma once

#include <hwy/base.h>

#include <cstdint>

#include "backend/cpu/layout.h"
#include "core/rounding.h"

namespace weft::cpu {

constexpr int64_t cache_line = 64;

// GCC drops a call of a function that holds nothing but a hint, unless it is inlined first.
HWY_INLINE void prefetch([[maybe_unused]] uintptr_t address) {
#if defined(__GNUC__)
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);  // NOLINT(*-no-int-to-ptr)
#endif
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
  /// For loops of so many rounds.
  explicit Prefetcher(int64_t rounds) : rounds_(rounds) {}

  void add(const std::byte* first, int64_t stride_bytes, int64_t rows, int64_t bytes) {
    if (rows <= 0 || bytes <= 0 || count_ == most_regions) return;
    const auto start = reinterpret_cast<uintptr_t>(first);
    constexpr int64_t pace = 32;  // bytes a round, about what memory can supply
    if (stride_bytes == bytes) {
      const int64_t sweeps = ceil_div(rows * bytes, rounds_ * pace);
      const int64_t step = ceil_div(rows * bytes, rounds_ * sweeps);
      regions_[count_++] = {{start, step}, rounds_ * step, sweeps};
    } else if (2 * rows > rounds_) {  // down each column of lines
      const int64_t lines = ceil_div(bytes, cache_line);
      regions_[count_++] = {{start, stride_bytes}, cache_line, lines};
    } else {
      regions_[count_++] = {{start, ceil_div(bytes, rounds_)}, stride_bytes, rows};
    }
  }

  /// Ignores a matrix that is dense along neither axis.
  void add(const Matrix& matrix, int64_t rows, int64_t columns) {
    const Line& line = matrix.first_row;
    if (line.stride == 1) {
      add(line.data, matrix.row_stride * line.item_bytes, rows, columns * line.item_bytes);
    } else if (matrix.row_stride == 1) {
      add(line.data, line.stride * line.item_bytes, columns, rows * line.item_bytes);
    }
  }

  /// Leaves `sweep` as it is when none is left.
  void take(Sweep& sweep) {
    if (current_ == count_) return;
    Region& region = regions_[current_];
    sweep = region.next;
    region.next.address += region.gap;
    if (--region.sweeps == 0) ++current_;
  }

 private:
  struct Region {
    Sweep next;
    int64_t gap, sweeps;
  };
  static constexpr int most_regions = 4;

  int64_t rounds_;
  Region regions_[most_regions];
  int count_ = 0, current_ = 0;
};

}  // namespace weft::cpu
