#include "weft/shape.h"

#include <algorithm>

#include "core/fail.h"

namespace weft {
namespace {

// Leaves room to multiply by an element's size.
constexpr int64_t max_elements = int64_t{1} << 56;

}  // namespace

Shape::Shape(std::initializer_list<int64_t> values)
    : Shape(std::span(values.begin(), values.size())) {}

Shape::Shape(std::span<const int64_t> values) {
  if (values.size() > max_rank) {
    fail<ShapeError>("shape", "rank {} is above the limit of {}", values.size(), max_rank);
  }
  rank_ = static_cast<int>(values.size());
  std::copy(values.begin(), values.end(), values_.begin());
}

int64_t Shape::numel() const {
  int64_t product = 1;  // of the sizes that are not zero, so that strides cannot overflow either
  bool is_empty = false;
  for (const int64_t size : *this) {
    if (size < 0) fail<ShapeError>("shape", "{} has a negative size", *this);
    if (size == 0) {
      is_empty = true;
    } else if ((size | product) >> 28 != 0 && product > max_elements / size) {
      fail<ShapeError>("shape", "{} has too many elements", *this);
    } else {
      product *= size;
    }
  }
  return is_empty ? 0 : product;
}

void Shape::insert(int position, int64_t value) {
  if (position < 0 || position > rank_) throw_bad_axis(position);
  if (rank_ == max_rank) fail<ShapeError>("shape", "rank is limited to {}", max_rank);
  for (int axis = rank_++; axis > position; --axis) values_[axis] = values_[axis - 1];
  values_[position] = value;
}

void Shape::erase(int axis) {
  for (int next = index(axis) + 1; next < rank_; ++next) values_[next - 1] = values_[next];
  --rank_;
}

bool Shape::operator==(const Shape& other) const {
  return std::equal(begin(), end(), other.begin(), other.end());
}

void Shape::throw_bad_axis(int axis) const {
  fail<ShapeError>("shape", "{} has no axis {}", *this, axis);
}

std::string to_string(const Shape& shape) {
  std::string text = "(";
  for (const int64_t size : shape) {
    if (text.size() > 1) text += ", ";
    text += std::to_string(size);
  }
  return text + ")";
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  Shape result = a.rank() >= b.rank() ? a : b;
  for (int axis = -std::min(a.rank(), b.rank()); axis < 0; ++axis) {
    if (a[axis] != b[axis] && a[axis] != 1 && b[axis] != 1) {
      fail<ShapeError>("broadcast", "shapes {} and {} do not broadcast", a, b);
    }
    result[axis] = a[axis] == 1 ? b[axis] : a[axis];
  }
  return result;
}

}  // namespace weft
