// One square matrix on the host, with the arithmetic that matrix functions are made of.
#pragma once

#include <cstdint>
#include <vector>

#include "sci/host.h"

namespace weft::linalg {

/// Column-major, of double or Complex.
template <class T>
struct Square {
  /// `diagonal` times the identity.
  explicit Square(int size, T diagonal = 0) : n(size), values(int64_t{size} * size) {
    shift(diagonal);
  }

  T& operator()(int64_t row, int64_t column) { return values[row + column * n]; }
  const T& operator()(int64_t row, int64_t column) const { return values[row + column * n]; }

  void shift(T amount);
  void scale(T factor);
  /// Adds factor · other.
  void add(T factor, const Square& other);
  /// The square of `size` rows and columns from `first` on.
  Square block(int first, int size) const;
  void set_block(int first, const Square& block);

  Square operator*(const Square& other) const;
  /// This matrix's inverse times b. Throws LinAlgError if it is singular.
  Square solve(std::string_view op, Square b) const;
  Square transposed() const;

  /// The largest sum of magnitudes in a column.
  double norm() const;
  bool is_upper_triangular() const;

  int n;
  std::vector<T> values;
};

using ComplexSquare = Square<host::Complex>;

/// By scaling and squaring. Entries that overflow become infinite or NaN.
template <class T>
Square<T> exponential(const Square<T>& a);

}  // namespace weft::linalg
