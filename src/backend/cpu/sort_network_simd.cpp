#include "backend/cpu/sort_network.h"

#include <algorithm>

#include "backend/cpu/primitives.h"
#include "backend/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/sort_network_simd.cpp"
#include <hwy/foreach_target.h>  // includes this file again for each target
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class Record>
HWY_INLINE void order_pairs(Record* low, Record* high) {
  const hn::CappedTag<Record, network_rows> d;
  for (size_t row = 0; row < network_rows; row += hn::Lanes(d)) {
    const auto a = hn::LoadU(d, low + row);
    const auto b = hn::LoadU(d, high + row);
    hn::StoreU(hn::Min(a, b), d, low + row);
    hn::StoreU(hn::Max(a, b), d, high + row);
  }
}

/// Batcher's merge exchange, which takes any length (Knuth's algorithm 5.2.2M).
template <class Record>
HWY_INLINE void merge_exchange(Record* records, int64_t n) {
  int64_t top = 1;
  while (2 * top < n) top *= 2;
  for (int64_t bit = top; bit > 0; bit /= 2) {
    // Entries without the bit meet their partners; then those with it meet ever nearer ones.
    for (int64_t span = 2 * top; span > bit; span /= 2) {
      const bool is_first = span == 2 * top;
      const int64_t gap = is_first ? bit : span - bit;
      for (int64_t start = is_first ? 0 : bit; start < n - gap; start += 2 * bit) {
        for (int64_t i = start; i < std::min(start + bit, n - gap); ++i) {
          order_pairs(records + i * network_rows, records + (i + gap) * network_rows);
        }
      }
    }
  }
}

void sort_words(uint32_t* records, int64_t n) { merge_exchange(records, n); }
void sort_double_words(uint64_t* records, int64_t n) { merge_exchange(records, n); }

}  // namespace weft::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::cpu {

HWY_EXPORT(sort_words);
HWY_EXPORT(sort_double_words);

void sort_side_by_side(uint32_t* records, int64_t n) {
  simd_primitives();  // applies WEFT_CPU_SIMD
  HWY_DYNAMIC_DISPATCH(sort_words)(records, n);
}

void sort_side_by_side(uint64_t* records, int64_t n) {
  simd_primitives();
  HWY_DYNAMIC_DISPATCH(sort_double_words)(records, n);
}

}  // namespace weft::cpu
#endif
