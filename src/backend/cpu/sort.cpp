// Sorting: elements become unsigned records of the same order, which Highway's quicksort takes.
#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>
#include <vector>

#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/layout.h"
#include "backend/cpu/sort_network.h"
#include "backend/cpu/thread_pool.h"
#include "core/order_kernel_args.h"
#include "core/view.h"

namespace weft::cpu {
namespace {

/// Between the bits of an element and its key.
template <class Bits>
class KeyCoder {
 public:
  /// Keys that go with indices must tie -0 with 0. Keys alone must keep them apart, to be decoded.
  KeyCoder(DType dtype, bool descending, bool ties_zeros)
      : sign_(KeyFormat(dtype).sign),
        magnitude_mask_(is_floating(dtype) ? sign_ - 1 : 0),
        largest_(KeyFormat(dtype).largest_magnitude),
        flip_(descending ? ~Bits{0} : 0),
        zeros_tie_(ties_zeros && is_floating(dtype) ? ~Bits{0} : 0) {}

  Bits encode(Bits bits) const {
    const Bits magnitude = bits & magnitude_mask_;
    bits = magnitude > largest_ ? magnitude_mask_ : bits;
    bits &= ~(magnitude == 0 ? zeros_tie_ : 0);
    return bits ^ sign_ ^ negative_part(bits) ^ flip_;
  }
  Bits decode(Bits key) const {
    const Bits bits = key ^ flip_ ^ sign_;
    return bits ^ negative_part(bits);
  }

 private:
  Bits negative_part(Bits bits) const {
    return magnitude_mask_ & Bits(0 - (bits >> (8 * sizeof(Bits) - 1)));
  }

  Bits sign_, magnitude_mask_, largest_, flip_, zeros_tie_;
};

/// Fixed counts let the compiler vectorise the loop at -O2.
template <class Step>
void in_runs_of_16(int64_t begin, int64_t end, const Step& step) {
  for (; begin + 16 <= end; begin += 16) {
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC ivdep
#endif
    for (int lane = 0; lane < 16; ++lane) step(begin + lane);
  }
  for (; begin < end; ++begin) step(begin);
}

template <class Record>
void sort_records(Record* records, int64_t n) {
  if (n <= 8) {
    for (int64_t next = 1; next < n; ++next) {
      for (int64_t i = next; i > 0 && records[i] < records[i - 1]; --i) {
        std::swap(records[i], records[i - 1]);
      }
    }
    return;
  }
#if HWY_ARCH_WASM  // which has Highway's headers, but not its library
  std::sort(records, records + n);
#else
  thread_local const hwy::Sorter sorter;
  sorter(records, n, hwy::SortAscending());
#endif
}

/// One row's elements as records. With indices, the key sits above the index, which breaks ties.
template <class Bits, bool indexed>
struct SortedRow {
  using Alone = std::conditional_t<sizeof(Bits) == 1, uint16_t, Bits>;
  using Paired = std::conditional_t<sizeof(Bits) == 8, hwy::uint128_t, uint64_t>;
  using Record = std::conditional_t<indexed, Paired, Alone>;

  Record record(int64_t i) const {
    const Bits key = coder.encode(x[i]);
    if constexpr (!indexed) {
      return key;
    } else if constexpr (sizeof(Bits) == 8) {
      return {.lo = static_cast<uint64_t>(i), .hi = key};
    } else {
      return uint64_t{key} << 32 | i;
    }
  }

  /// Sorts the records from `begin` to `end`, and writes that stretch of the results.
  void finish(Record* records, int64_t begin, int64_t end) const {
    sort_records(records + begin, end - begin);
    deliver(records, begin, end);
  }

  void deliver(const Record* records, int64_t begin, int64_t end) const {
    if constexpr (indexed) {
      for (int64_t i = begin; i < end; ++i) {
        if constexpr (sizeof(Bits) == 8) {
          indices[i] = static_cast<int32_t>(records[i].lo);
        } else {
          indices[i] = static_cast<int32_t>(records[i]);
        }
        if (values != nullptr) values[i] = x[indices[i]];
      }
    } else {
      in_runs_of_16(begin, end, [=, *this](int64_t i) { values[i] = coder.decode(records[i]); });
    }
  }

  KeyCoder<Bits> coder;
  const Bits* x;
  Bits* values;
  int32_t* indices;
};

/// Deals a long row into buckets by the leading bits of its keys, and sorts those side by side.
template <class Row>
void sort_long_row(const Row& row, int64_t n, typename Row::Record* records) {
  constexpr int bucket_bits = 11;
  constexpr int64_t buckets = 1 << bucket_bits;
  // A sample sets the range; keys outside it go to the first and the last bucket.
  uint64_t low = UINT64_MAX;
  uint64_t high = 0;
  for (int64_t i = 0; i < n; i += n / 1021) {
    low = std::min<uint64_t>(low, row.coder.encode(row.x[i]));
    high = std::max<uint64_t>(high, row.coder.encode(row.x[i]));
  }
  const int shift = std::max(static_cast<int>(std::bit_width(high - low)) - bucket_bits, 0);
  const auto bucket_of = [=](int64_t i) {
    return (std::clamp<uint64_t>(row.coder.encode(row.x[i]), low, high) - low) >> shift;
  };

  const int64_t share = items_per_task(n, 1);
  const int64_t shares = ceil_div(n, share);
  std::vector<uint32_t> places(shares * buckets);
  const auto for_each_element = [&](auto visit) {
    parallel_for(shares, [&](int64_t index) {
      uint32_t* const own = &places[index * buckets];
      const int64_t end = std::min(n, (index + 1) * share);
      for (int64_t i = index * share; i < end; ++i) visit(i, own[bucket_of(i)]++);
    });
  };
  for_each_element([](int64_t, uint32_t) {});
  std::vector<uint32_t> starts(buckets + 1);
  for (int64_t bucket = 0; bucket < buckets; ++bucket) {
    uint32_t place = starts[bucket];
    for (int64_t index = 0; index < shares; ++index) {
      place += std::exchange(places[index * buckets + bucket], place);
    }
    starts[bucket + 1] = place;
  }
  for_each_element([=](int64_t i, uint32_t place) { records[place] = row.record(i); });
  parallel_for(buckets,
               [&](int64_t bucket) { row.finish(records, starts[bucket], starts[bucket + 1]); });
}

/// For rows so short that starting a quicksort would take most of their time.
template <class Record, class RowAt>
void sort_short_rows(int64_t rows, int64_t n, const RowAt& row_at) {
  parallel_ranges(ceil_div(rows, network_rows), 4 * n * network_rows,
                  [&](int64_t begin, int64_t end) {
                    alignas(64) Record columns[longest_network_row * network_rows] = {};
                    Record records[longest_network_row];
                    for (int64_t first = begin * network_rows; first < end * network_rows;
                         first += network_rows) {
                      const int64_t count = std::min(network_rows, rows - first);
                      for (int64_t lane = 0; lane < count; ++lane) {
                        const auto row = row_at(first + lane);
                        in_runs_of_16(0, n, [&](int64_t i) { records[i] = row.record(i); });
                        for (int64_t i = 0; i < n; ++i)
                          columns[i * network_rows + lane] = records[i];
                      }
                      sort_side_by_side(columns, n);
                      for (int64_t lane = 0; lane < count; ++lane) {
                        for (int64_t i = 0; i < n; ++i)
                          records[i] = columns[i * network_rows + lane];
                        row_at(first + lane).deliver(records, 0, n);
                      }
                    }
                  });
}

template <class Bits, bool indexed>
void sort_rows_as(const SortArgs& args) {
  using Row = SortedRow<Bits, indexed>;
  using Record = typename Row::Record;
  const Tensor x = view::contiguous(args.x);
  const int64_t rows = x.size(0);
  const int64_t n = x.size(1);
  const KeyCoder<Bits> coder(x.dtype(), args.descending, indexed);
  const auto row_at = [&](int64_t index) {
    return Row{coder, host_pointer<Bits>(x) + index * n,
               args.values.defined() ? host_pointer<Bits>(args.values) + index * n : nullptr,
               indexed ? host_pointer<int32_t>(args.indices) + index * n : nullptr};
  };
  if constexpr (sizeof(Record) == 4 || sizeof(Record) == 8) {
    if (n <= longest_network_row && rows >= 4) return sort_short_rows<Record>(rows, n, row_at);
  }
  // With too few rows for the threads, one task takes the rows in turn, and shares out each.
  const bool shares_rows = n >= 1 << 18 && 2 * rows < cpu_threads();
  parallel_ranges(rows, shares_rows ? 0 : 8 * n, [&](int64_t begin, int64_t end) {
    constexpr bool in_place = std::is_same_v<Record, Bits> && !indexed;
    const Tensor scratch = Tensor::empty({in_place ? 0 : n * int64_t{sizeof(Record)}}, DType::u8);
    for (int64_t index = begin; index < end; ++index) {
      const Row row = row_at(index);
      Record* const records =
          in_place ? reinterpret_cast<Record*>(row.values) : host_pointer<Record>(scratch);
      if (shares_rows) {
        sort_long_row(row, n, records);
      } else {
        in_runs_of_16(0, n, [=](int64_t i) { records[i] = row.record(i); });
        row.finish(records, 0, n);
      }
    }
  });
}

template <class Bits>
void sort_rows_of(const SortArgs& args) {
  args.indices.defined() ? sort_rows_as<Bits, true>(args) : sort_rows_as<Bits, false>(args);
}

}  // namespace

void CpuBackend::sort(const SortArgs& args) {
  const size_t bytes = byte_size(args.x.dtype());
  if (bytes == 1) return sort_rows_of<uint8_t>(args);
  if (bytes == 2) return sort_rows_of<uint16_t>(args);
  if (bytes == 4) return sort_rows_of<uint32_t>(args);
  sort_rows_of<uint64_t>(args);
}

}  // namespace weft::cpu
