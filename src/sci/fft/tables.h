// The CPU's roots of unity, and the stages of its passes.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace weft::fft {

/// Unlike std::complex, its product has no slow path for infinities.
template <class T>
struct Point {
  T re, im;

  Point operator*(Point b) const { return {re * b.re - im * b.im, re * b.im + im * b.re}; }
  Point conjugate() const { return {re, -im}; }
  Point scaled(Point by) const { return {re * by.re, im * by.im}; }
  template <class U>
  Point<U> as() const {
    return {static_cast<U>(re), static_cast<U>(im)};
  }
};

/// exp(-2πi k / n) for k < n, as the product of entries of two tables of about √n.
class Roots {
 public:
  explicit Roots(int64_t n);

  Point<double> operator[](int64_t k) const {
    return coarse_[k >> shift_] * fine_[k & ((int64_t{1} << shift_) - 1)];
  }

 private:
  int shift_;
  std::vector<Point<double>> coarse_, fine_;
};

/// A transform in place, by decimation in frequency.
template <class T>
struct Stages {
  explicit Stages(int64_t n);

  int64_t length;
  std::vector<int64_t> radices;
  std::vector<int32_t> places;       ///< where each term ends up; term `length` stays there
  std::vector<Point<T>> roots;       ///< exp(-2πi k / length)
  std::vector<Point<T>> half_roots;  ///< exp(-πi k / length), up to length / 2
};

/// Table(n), from a cache of the lengths last used.
template <class Table>
std::shared_ptr<const Table> cached_table(int64_t n);

}  // namespace weft::fft
