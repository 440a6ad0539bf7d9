// Running totals along an axis.
#include <cmath>

#include "backend/cpu/convert.h"
#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/thread_pool.h"
#include "core/order_kernel_args.h"

namespace weft::cpu {
namespace {

/// Down one line, where each total waits for the last.
template <class T, class Combine>
void scan_line(const Line& x, const Line& out, int64_t n, Combine combine) {
  T buffer[chunk_size];
  T total = load_one<T>(x);
  for (int64_t start = 0; start < n; start += chunk_size) {
    const int64_t count = std::min(chunk_size, n - start);
    const T* values = load(x.from(start), count, buffer);
    T* totals = staging(out.from(start), buffer);
    if (start == 0) totals[0] = total;
    for (int64_t i = start == 0 ? 1 : 0; i < count; ++i) {
      totals[i] = total = combine(total, values[i]);
    }
    store(totals, count, out.from(start));
  }
}

/// Down up to chunk_size neighbouring columns at once.
template <class T, class Combine>
void scan_columns(const Matrix& x, const Matrix& out, int64_t n, int64_t columns, Combine combine) {
  T buffer[chunk_size];
  T totals[chunk_size];
  load_into(x.row(0), columns, totals);
  store(totals, columns, out.row(0));
  for (int64_t row = 1; row < n; ++row) {
    const T* values = load(x.row(row), columns, buffer);
    for (int64_t i = 0; i < columns; ++i) totals[i] = combine(totals[i], values[i]);
    store(totals, columns, out.row(row));
  }
}

template <class T, class Combine>
void scan_with(const ScanArgs& args, Combine combine) {
  const int64_t n = args.x.size(1);
  const int64_t inner = args.x.size(2);
  const int64_t width = inner < 8 ? 1 : chunk_size;
  const int64_t strips = ceil_div(inner, width);
  const int64_t cost = n * std::min(inner, width);
  parallel_ranges(args.x.size(0) * strips, cost, [&](int64_t begin, int64_t end) {
    for (int64_t strip = begin; strip < end; ++strip) {
      const int64_t first = strip % strips * width;
      const Matrix x = batch_of(args.x, strip / strips).from(0, first);
      const Matrix out = batch_of(args.out, strip / strips).from(0, first);
      if (width == 1) {
        scan_line<T>(x.transposed().row(0), out.transposed().row(0), n, combine);
      } else {
        scan_columns<T>(x, out, n, std::min(width, inner - first), combine);
      }
    }
  });
}

template <class T, class Wrapping>
void scan_as(const ScanArgs& args) {
  switch (args.running) {
    case Running::sum:
      return scan_with<T>(args, [](T a, T b) -> T { return Wrapping(a) + Wrapping(b); });
    case Running::product:
      return scan_with<T>(args, [](T a, T b) -> T { return Wrapping(a) * Wrapping(b); });
    case Running::max:
      return scan_with<T>(args, [](T a, T b) { return b > a || std::isnan(b) ? b : a; });
    case Running::min:
      return scan_with<T>(args, [](T a, T b) { return b < a || std::isnan(b) ? b : a; });
  }
}

}  // namespace

void CpuBackend::scan(const ScanArgs& args) {
  const DType dtype = compute_dtype(args.out.dtype());
  // A chain of additions takes no longer in f64, and does not stall at 2²⁴.
  if (is_floating(dtype)) return scan_as<double, double>(args);
  if (dtype == DType::i32) return scan_as<int32_t, uint32_t>(args);
  if (dtype == DType::u32) return scan_as<uint32_t, uint32_t>(args);
  if (dtype == DType::i64) return scan_as<int64_t, uint64_t>(args);
  scan_as<uint64_t, uint64_t>(args);
}

}  // namespace weft::cpu
