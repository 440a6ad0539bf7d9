// Sparse products on the CPU.
#include <complex>
#include <vector>

#include "backend/cpu/thread_pool.h"
#include "core/storage.h"
#include "core/view.h"
#include "sci/sparse/kernels.h"

namespace weft::sparse {
namespace {

/// Integers wrap around, so signed ones can be multiplied as unsigned.
template <class Call>
void with_element_type(DType dtype, const Call& call) {
  if (dtype == DType::f32) return call(float{});
  if (dtype == DType::f64) return call(double{});
  if (dtype == DType::c64) return call(std::complex<float>{});
  if (dtype == DType::c128) return call(std::complex<double>{});
  return byte_size(dtype) == 4 ? call(uint32_t{}) : call(uint64_t{});
}

template <class T>
void add_multiple(T factor, const T* __restrict from, T* __restrict into, int64_t count) {
  for (int64_t i = 0; i < count; ++i) into[i] += factor * from[i];
}

template <class T>
class RowWalker {
 public:
  explicit RowWalker(const GroupedProduct& args)
      : starts_(host_pointer<int32_t>(args.starts)),
        columns_(host_pointer<int32_t>(args.columns)),
        values_(host_pointer<T>(args.values)),
        x_(host_pointer<T>(args.x)),
        y_(host_pointer<T>(args.y)),
        rows_(args.y.size(0)),
        width_(args.y.size(1)) {}

  /// Tiles do not depend on the number of threads, so neither does the result.
  void run() const {
    const int64_t total = rows_ + starts_[rows_];
    const int64_t steps = std::max<int64_t>(32768 / width_, 1024);
    const int64_t tiles = ceil_div(total, steps);
    std::vector<T> carries(tiles * width_);
    std::vector<int64_t> carried_rows(tiles);
    cpu::parallel_for(tiles, [&](int64_t tile) {
      const int64_t first = tile * steps, last = std::min(first + steps, total);
      const int64_t first_row = row_at(first), last_row = row_at(last);
      const int64_t entry = finish_rows(first_row, last_row, first - first_row);
      add_up(entry, last - last_row, &carries[tile * width_]);
      carried_rows[tile] = last_row;
    });
    for (int64_t tile = 0; tile + 1 < tiles; ++tile) {
      T* row = y_ + carried_rows[tile] * width_;
      for (int64_t i = 0; i < width_; ++i) row[i] += carries[tile * width_ + i];
    }
  }

 private:
  /// The row that the walk is in after some steps.
  int64_t row_at(int64_t step) const {
    const auto begun = [&](const int32_t& start) { return start + (&start - starts_) <= step; };
    return std::partition_point(starts_, starts_ + rows_ + 1, begun) - starts_ - 1;
  }

  /// Returns the entry after the last that it used.
  int64_t finish_rows(int64_t first_row, int64_t last_row, int64_t entry) const {
    if (width_ == 1) {
      for (int64_t row = first_row; row < last_row; entry = starts_[++row]) {
        y_[row] = dot(entry, starts_[row + 1]);
      }
    } else {
      for (int64_t row = first_row; row < last_row; entry = starts_[++row]) {
        add_up(entry, starts_[row + 1], y_ + row * width_);
      }
    }
    return entry;
  }

  // Several running sums, so that additions need not wait for each other.
  T dot(int64_t entry, int64_t end) const {
    const auto term = [&](int64_t i) { return values_[i] * x_[columns_[i]]; };
    T even{}, odd{};
    for (; entry + 4 <= end; entry += 4) {
      even += term(entry) + term(entry + 2);
      odd += term(entry + 1) + term(entry + 3);
    }
    for (; entry < end; ++entry) even += term(entry);
    return even + odd;
  }

  void add_up(int64_t entry, int64_t end, T* sums) const {
    if (width_ == 1) {
      *sums = dot(entry, end);
      return;
    }
    std::fill_n(sums, width_, T{});
    for (; entry < end; ++entry) {
      add_multiple(values_[entry], x_ + columns_[entry] * width_, sums, width_);
    }
  }

  const int32_t* starts_;
  const int32_t* columns_;
  const T* values_;
  const T* x_;
  T* y_;
  int64_t rows_, width_;
};

/// Calls use(entry, column) for each entry.
template <class Use>
void for_scattered_entries(const ScatteredProduct& args, const Use& use) {
  if (args.columns.defined()) {
    const int32_t* columns = host_pointer<int32_t>(args.columns);
    for (int64_t entry = 0, end = args.columns.numel(); entry < end; ++entry) {
      use(entry, columns[entry]);
    }
    return;
  }
  const int32_t* starts = host_pointer<int32_t>(args.column_starts);
  for (int64_t column = 0, count = args.x.size(0); column < count; ++column) {
    for (int64_t entry = starts[column], end = starts[column + 1]; entry < end; ++entry) {
      use(entry, column);
    }
  }
}

template <class T>
void two_four_rows(const TwoFourProduct& args) {
  const int64_t kept = args.values.size(1), words = args.places.size(1), width = args.y.size(1);
  const T* x = host_pointer<T>(args.x);
  cpu::parallel_ranges(args.y.size(0), kept * width, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const T* values = host_pointer<T>(args.values) + row * kept;
      const uint32_t* places = host_pointer<uint32_t>(args.places) + row * words;
      const auto source = [&](int64_t i) {
        return x + (i / 2 * 4 + (places[i / 16] >> (i % 16 * 2) & 3U)) * width;
      };
      T* sums = host_pointer<T>(args.y) + row * width;
      std::fill_n(sums, width, T{});
      for (int64_t i = 0; i < kept; i += 2) {
        const T *first = source(i), *second = source(i + 1);
        const T a = values[i], b = values[i + 1];
        for (int64_t j = 0; j < width; ++j) sums[j] += a * first[j] + b * second[j];
      }
    }
  });
}

}  // namespace

void GroupedProduct::on_cpu() const {
  with_element_type(y.dtype(), [&]<class T>(T) { RowWalker<T>(*this).run(); });
}

void ScatteredProduct::on_cpu() const {
  view::fill(y, 0);
  with_element_type(y.dtype(), [&]<class T>(T) {
    const int32_t* __restrict row_of = host_pointer<int32_t>(rows);
    const T* __restrict stored = host_pointer<T>(values);
    const T* __restrict from = host_pointer<T>(x);
    T* __restrict into = host_pointer<T>(y);
    const int64_t width = y.size(1);
    if (width == 1) {
      return for_scattered_entries(*this, [=](int64_t entry, int64_t column) {
        into[row_of[entry]] += stored[entry] * from[column];
      });
    }
    for_scattered_entries(*this, [=](int64_t entry, int64_t column) {
      add_multiple(stored[entry], from + column * width, into + row_of[entry] * width, width);
    });
  });
}

void TwoFourProduct::on_cpu() const {
  y.dtype() == DType::f32 ? two_four_rows<float>(*this) : two_four_rows<double>(*this);
}

}  // namespace weft::sparse
