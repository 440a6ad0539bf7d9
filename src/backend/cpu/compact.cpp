// Listing the true elements of a mask: each block counts its own, and then knows where they go.
#include <array>
#include <cstring>
#include <numeric>
#include <vector>

#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/thread_pool.h"
#include "core/index_kernel_args.h"

namespace weft::cpu {
namespace {

constexpr int64_t mask_block = 4096;

constexpr uint64_t byte_ones = 0x0101010101010101;

/// Eight flags, as bytes of 0 or 1. Those from `count` on are 0.
uint64_t eight_flags(const uint8_t* flags, int64_t count) {
  constexpr uint64_t low_bits = 0x7F * byte_ones;
  uint64_t word = 0;
  count >= 8 ? std::memcpy(&word, flags, 8) : std::memcpy(&word, flags, count);
  return (((word & low_bits) + low_bits) | word) >> 7 & byte_ones;
}

int64_t sum_of_flags(uint64_t word) { return static_cast<int64_t>(word * byte_ones >> 56); }

int64_t count_true(const uint8_t* flags, int64_t count) {
  int64_t total = 0;
  for (int64_t i = 0; i < count; i += 8) total += sum_of_flags(eight_flags(flags + i, count - i));
  return total;
}

/// For each byte, the places of its set bits, two to a word.
constexpr auto set_bit_places = [] {
  std::array<std::array<uint64_t, 4>, 256> table{};
  for (unsigned byte = 0; byte < 256; ++byte) {
    for (unsigned bit = 0, found = 0; bit < 8; ++bit) {
      if ((byte >> bit & 1) == 0) continue;
      table[byte][found / 2] |= uint64_t{bit} << found % 2 * 32;
      ++found;
    }
  }
  return table;
}();

/// It writes eight places at a time and keeps the true ones, since a branch would mispredict.
void list_true(const uint8_t* flags, int64_t begin, int64_t end, uint32_t* places) {
  for (int64_t start = begin; start < end; start += 8) {
    const uint64_t word = eight_flags(flags + start, end - start);
    const auto& pairs = set_bit_places[word * 0x0102040810204080 >> 56];
    const uint64_t starts = static_cast<uint64_t>(start) * 0x100000001;
    const uint64_t listed[] = {pairs[0] + starts, pairs[1] + starts, pairs[2] + starts,
                               pairs[3] + starts};
    for (size_t i = 0; i < 4; ++i) std::memcpy(places + 2 * i, &listed[i], 8);
    places += sum_of_flags(word);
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
