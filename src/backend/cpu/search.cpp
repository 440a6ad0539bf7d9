// Binary searches. Several run in step and without branches, so that their cache misses overlap.
#include <cmath>

#include "backend/cpu/convert.h"
#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/thread_pool.h"
#include "core/index_kernel_args.h"

namespace weft::cpu {
namespace {

constexpr int64_t searches_in_step = 32;

template <class T, bool counts_equals>
void search_row(const Line& sorted, int64_t n, const T* values, int64_t count, int32_t* out) {
  const T* const entries = sorted.as<T>();
  const int64_t stride = sorted.stride;
  std::fill_n(out, count, 0);
  for (int64_t left = n; left > 0; left /= 2) {
    const int64_t middle = left / 2;
    const auto advance = static_cast<int32_t>(left - middle);
    for (int64_t i = 0; i < count; ++i) {
      const T entry = entries[(out[i] + middle) * stride];
      out[i] += advance * (counts_equals ? entry <= values[i] : entry < values[i]);
    }
  }
  for (int64_t i = 0; i < count; ++i) {
    if (!std::isnan(values[i])) continue;
    if constexpr (counts_equals) {
      out[i] = n;
    } else if constexpr (std::is_floating_point_v<T>) {
      const T largest_number = INFINITY;
      search_row<T, true>(sorted, n, &largest_number, 1, out + i);
    }
  }
}

template <class T>
void search_rows(const SearchSortedArgs& args) {
  const Matrix sorted = matrix_of(args.sorted);
  const Matrix values = matrix_of(args.values);
  const int64_t n = args.sorted.size(1);
  const int64_t m = args.values.size(1);
  const int64_t groups = ceil_div(m, searches_in_step);
  const auto search = args.counts_equals ? search_row<T, true> : search_row<T, false>;
  auto* const out = host_pointer<int32_t>(args.out);
  parallel_ranges(args.out.size(0) * groups, 16 * searches_in_step,
                  [&](int64_t begin, int64_t end) {
                    T buffer[searches_in_step];
                    for (int64_t task = begin; task < end; ++task) {
                      const int64_t row = task / groups;
                      const int64_t start = task % groups * searches_in_step;
                      const int64_t count = std::min(searches_in_step, m - start);
                      search(sorted.row(row), n, load(values.row(row).from(start), count, buffer),
                             count, out + row * m + start);
                    }
                  });
}

}  // namespace

void CpuBackend::search_sorted(const SearchSortedArgs& args) {
  visit_compute_type(args.sorted.dtype(), [&]<class T>(T) { search_rows<T>(args); });
}

}  // namespace weft::cpu
