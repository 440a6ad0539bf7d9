#pragma once

#include <algorithm>
#include <utility>

#include "backend/cpu/convert.h"
#include "backend/cpu/memory.h"
#include "backend/cpu/primitives.h"
#include "backend/cpu/thread_pool.h"

namespace weft::cpu {

/// A temporary row-major matrix whose rows are padded for Primitives::multiply.
template <class T>
class Block {
 public:
  Block(int64_t rows, int64_t columns) : stride_(stride_for(columns)), values_(rows * stride_) {}

  int64_t stride() const { return stride_; }
  T* row(int64_t index) const { return values_.data() + index * stride_; }
  Matrix matrix() const { return matrix_of(row(0), stride_); }

  void clear(int64_t rows) const { std::fill_n(row(0), rows * stride_, T{0}); }

  /// Copies in any matrix, with its first element at (to_row, to_column). Zeros the padding after
  /// it, where stale subnormal numbers would slow a product.
  void pack(const Matrix& source, int64_t rows, int64_t columns, int64_t to_row = 0,
            int64_t to_column = 0) const {
    T* const corner = row(to_row) + to_column;
    if (is_streamable(source.first_row)) {
      primitives<T>().widen_rows(source, rows, columns, corner, stride_);
    } else if (is_streamable(source.transposed().first_row)) {
      primitives<T>().transpose(source.transposed(), columns, rows, corner, stride_);
    } else {
      for (int64_t i = 0; i < rows; ++i) load_into(source.row(i), columns, corner + i * stride_);
    }
    const int64_t padding = round_up(to_column + columns, max_lanes) - to_column - columns;
    for (int64_t i = 0; padding > 0 && i < rows; ++i) {
      std::fill_n(corner + i * stride_ + columns, padding, T{0});
    }
  }

  void scale(int64_t rows, int64_t columns, T factor) const {
    if (columns == stride_) columns *= std::exchange(rows, 1);
    for (int64_t i = 0; i < rows; ++i)
      primitives<T>().shift_scale(row(i), 0, factor, row(i), columns);
  }

  void unpack(int64_t rows, int64_t columns, const Matrix& destination) const {
    if (const Line& first = destination.first_row; is_streamable(first) && first.is_array_of<T>()) {
      return primitives<T>().widen_rows(matrix(), rows, columns, first.as<T>(),
                                        destination.row_stride);
    }
    for (int64_t i = 0; i < rows; ++i) store(row(i), columns, destination.row(i));
  }

  /// The top left (m, n) of this = a · b, or += it, where a is (m, k) and holds T.
  void multiply(const Matrix& a, const Block& b, int64_t m, int64_t n, int64_t k,
                bool accumulate = false, Prefetcher* ahead = nullptr) const {
    const Addend<T> own{row(0), stride_};
    primitives<T>().multiply({m, n, k, a.first_row.as<T>(), a.row_stride, a.first_row.stride,
                              b.row(0), b.stride_, panel_width, row(0), stride_,
                              std::span(&own, accumulate ? 1 : 0), ahead});
  }

 private:
  // Rows a large power of two apart would compete for a few cache sets.
  static int64_t stride_for(int64_t columns) {
    const int64_t padded = round_up(columns, max_lanes);
    return padded % 128 == 0 ? padded + max_lanes : padded;
  }

  int64_t stride_;
  Scratch<T> values_;
};

}  // namespace weft::cpu
