// Strided elements in host memory, without a Tensor's reference counts and checks.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/storage.h"

namespace weft::cpu {

/// Elements that lie `stride` elements apart. Null stands for an optional tensor that is absent.
struct Line {
  std::byte* data = nullptr;
  DType dtype = DType::f32;
  int64_t item_bytes = 0;
  int64_t stride = 1;

  explicit operator bool() const { return data != nullptr; }
  Line shifted(int64_t elements) const {
    return {data + elements * item_bytes, dtype, item_bytes, stride};
  }
  Line from(int64_t index) const { return shifted(index * stride); }
  /// Whether the memory is a plain array of T.
  template <class T>
  bool is_array_of() const {
    return stride == 1 && dtype == dtype_of<T>();
  }
  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(data);
  }
};

struct Matrix {
  Line first_row;
  int64_t row_stride = 0;

  explicit operator bool() const { return static_cast<bool>(first_row); }
  Line row(int64_t index) const { return first_row.shifted(index * row_stride); }
  Matrix shifted(int64_t elements) const { return {first_row.shifted(elements), row_stride}; }
  Matrix from(int64_t row_index, int64_t column) const {
    return {row(row_index).from(column), row_stride};
  }
  Matrix transposed() const {
    return {{first_row.data, first_row.dtype, first_row.item_bytes, row_stride}, first_row.stride};
  }
};

/// Along the last axis, from the first element.
inline Line line_of(const Tensor& x) {
  if (!x.defined()) return {};
  const bool steps = x.rank() > 0 && x.size(-1) > 1;
  return {host_pointer(x), x.dtype(), static_cast<int64_t>(byte_size(x.dtype())),
          steps ? x.stride(-1) : 1};
}

/// Rows along `row_axis` and columns along the last axis, from the first element.
inline Matrix matrix_of(const Tensor& x, int row_axis = -2) {
  return x.defined() ? Matrix{line_of(x), x.stride(row_axis)} : Matrix{};
}

/// One entry of a (batch, rows, columns) tensor.
inline Matrix batch_of(const Tensor& x, int64_t index) {
  return x.defined() ? matrix_of(x).shifted(index * x.stride(0)) : Matrix{};
}

template <class T>
Line line_of(const T* data) {
  return {reinterpret_cast<std::byte*>(const_cast<T*>(data)), dtype_of<T>(), sizeof(T), 1};
}

template <class T>
Matrix matrix_of(const T* data, int64_t row_stride) {
  return {line_of(data), row_stride};
}

}  // namespace weft::cpu
