// Listing the true elements of a mask: each block counts its own, and then knows where they go.
#include <cstring>
#include <numeric>
#include <vector>

#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/thread_pool.h"
#include "core/index_kernel_args.h"

namespace weft::cpu {
namespace {

constexpr int64_t mask_block = 4096;

uint64_t eight_flags(const uint8_t* flags) {
  uint64_t word = 0;
  std::memcpy(&word, flags, sizeof word);
  return word;
}

int64_t count_true(const uint8_t* flags, int64_t count) {
  constexpr uint64_t ones = 0x0101010101010101;
  constexpr uint64_t low_bits = 0x7F * ones;
  int64_t total = 0;
  int64_t i = 0;
  for (; i + 8 <= count; i += 8) {
    const uint64_t word = eight_flags(flags + i);
    const uint64_t one_if_set = (((word & low_bits) + low_bits) | word) >> 7 & ones;
    total += static_cast<int64_t>(one_if_set * ones >> 56);
  }
  for (; i < count; ++i) total += flags[i] != 0 ? 1 : 0;
  return total;
}

/// It writes every place and keeps those that are true, since a branch on each would mispredict.
void list_true(const uint8_t* flags, int64_t begin, int64_t end, uint32_t* places) {
  for (int64_t start = begin; start < end; start += 8) {
    if (start + 8 <= end && eight_flags(flags + start) == 0) continue;
    for (int64_t i = start; i < std::min(end, start + 8); ++i) {
      *places = i;
      places += flags[i] != 0 ? 1 : 0;
    }
  }
}

}  // namespace

void CpuBackend::compact(const CompactArgs& args) {
  const auto* const flags = host_pointer<const uint8_t>(args.mask);
  const int64_t size = args.mask.numel();
  const int64_t blocks = ceil_div(size, mask_block);
  const auto end_of = [&](int64_t block) { return std::min(size, (block + 1) * mask_block); };

  std::vector<int64_t> starts(blocks + 1);
  parallel_ranges(blocks, mask_block / 8, [&](int64_t begin, int64_t end) {
    for (int64_t block = begin; block < end; ++block) {
      starts[block + 1] =
          count_true(flags + block * mask_block, end_of(block) - block * mask_block);
    }
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  const int64_t total = args.out.size(1);
  parallel_ranges(blocks, mask_block, [&](int64_t begin, int64_t end) {
    uint32_t places[mask_block];
    for (int64_t block = begin; block < end; ++block) {
      // Another thread may have changed a shared mask since it was counted.
      const int64_t count = std::min(starts[block + 1], total) - starts[block];
      if (count <= 0) continue;
      list_true(flags, block * mask_block, end_of(block), places);
      uint32_t* const out = host_pointer<uint32_t>(args.out) + starts[block];
      for (int axis = args.mask.rank() - 1; axis > 0; --axis) {
        const auto length = static_cast<uint32_t>(args.mask.size(axis));
        for (int64_t i = 0; i < count; ++i) {
          const uint32_t place = places[i];
          places[i] = place / length;
          out[axis * total + i] = place % length;
        }
      }
      std::copy_n(places, count, out);
    }
  });
}

}  // namespace weft::cpu
