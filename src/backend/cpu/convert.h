// Between elements of any dtype and stride, and the plain arrays that kernels compute on.
// T is one of the types of visit_compute_type.
#pragma once

#include "backend/cpu/layout.h"
#include "core/fail.h"

namespace weft::cpu {

template <class T>
void load_into(const Line& source, int64_t count, T* values);

/// Does nothing if `values` is the destination's own memory.
template <class T>
void store(const T* values, int64_t count, const Line& destination);

/// The source's own memory where that is an array of T, else `buffer`, filled.
template <class T>
const T* load(const Line& source, int64_t count, T* buffer) {
  if (source.is_array_of<T>()) return source.as<T>();
  load_into(source, count, buffer);
  return buffer;
}

template <class T>
T load_one(const Line& source, int64_t index = 0) {
  T value;
  load_into(source.from(index), 1, &value);
  return value;
}

/// Where to compute values that store() will then send to `destination`.
template <class T>
T* staging(const Line& destination, T* buffer) {
  return destination.is_array_of<T>() ? destination.as<T>() : buffer;
}

/// Calls visit(T()) for the type that `compute` names.
template <class Visit>
void visit_compute_type(DType compute, const Visit& visit) {
  if (compute == DType::f32) return visit(float{});
  if (compute == DType::f64) return visit(double{});
  if (compute == DType::i32) return visit(int32_t{});
  if (compute == DType::u32) return visit(uint32_t{});
  if (compute == DType::i64) return visit(int64_t{});
  if (compute == DType::u64) return visit(uint64_t{});
  fail<UnsupportedError>("cpu", "arithmetic does not run in {}", compute);
}

/// Calls visit(T()) for the type in which sums for the floating tensor `out` run.
template <class Visit>
void visit_sum_type(const Tensor& out, const Visit& visit) {
  if (out.dtype() == DType::f64) return visit(double{});
  visit(float{});
}

}  // namespace weft::cpu
