#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

namespace weft {

/// A short list of integers, one an axis: sizes, strides or axis numbers.
class Shape {
 public:
  static constexpr int max_rank = 8;

  Shape() = default;
  Shape(std::initializer_list<int64_t> values);
  explicit Shape(std::span<const int64_t> values);

  int rank() const { return rank_; }
  /// The product of the sizes: 1 at rank 0. Throws on a negative size or on overflow.
  int64_t numel() const;

  /// A negative axis counts from the end. Throws ShapeError outside the rank.
  int64_t operator[](int axis) const { return values_[index(axis)]; }
  int64_t& operator[](int axis) { return values_[index(axis)]; }
  /// The axis counted from the front.
  int index(int axis) const {
    if (axis < -rank_ || axis >= rank_) throw_bad_axis(axis);
    return axis < 0 ? axis + rank_ : axis;
  }

  void push_back(int64_t value) { insert(rank_, value); }
  /// `position` runs from 0 to rank().
  void insert(int position, int64_t value);
  void erase(int axis);

  const int64_t* begin() const { return values_.data(); }
  const int64_t* end() const { return values_.data() + rank_; }

  bool operator==(const Shape& other) const;

 private:
  [[noreturn]] void throw_bad_axis(int axis) const;

  std::array<int64_t, max_rank> values_{};
  int rank_ = 0;
};

/// "(2, 3)".
std::string to_string(const Shape& shape);

/// The shape that both broadcast to, by NumPy's rules. Throws ShapeError.
Shape broadcast_shapes(const Shape& a, const Shape& b);

}  // namespace weft
