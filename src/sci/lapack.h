// Calling LAPACKE on tensors of f32, f64, c64 and c128.
#pragma once

#include <algorithm>
#include <complex>
#include <limits>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapacke.h>

#include "core/fail.h"
#include "core/storage.h"
#include "core/view.h"
#include "weft/sci/error.h"

/// LAPACKE's routine for the element type T: WEFT_LAPACK(T, getrf)(LAPACK_COL_MAJOR, …).
#define WEFT_LAPACK(T, name) WEFT_LAPACK_EITHER(T, name, name)
/// For a routine whose complex forms have another name, as orgqr and ungqr do.
#define WEFT_LAPACK_EITHER(T, real_name, complex_name)                                         \
  ::weft::lapack::pick<T>(LAPACKE_s##real_name, LAPACKE_d##real_name, LAPACKE_c##complex_name, \
                          LAPACKE_z##complex_name)

namespace weft::lapack {

template <class T>
using RealOf = decltype(std::real(T()));

template <class T>
constexpr auto pick(auto for_f32, auto for_f64, auto for_c64, auto for_c128) {
  if constexpr (std::is_same_v<T, float>) {
    return for_f32;
  } else if constexpr (std::is_same_v<T, double>) {
    return for_f64;
  } else if constexpr (std::is_same_v<T, std::complex<float>>) {
    return for_c64;
  } else {
    return for_c128;
  }
}

/// Calls `use`, a [&]<class T>(T) { … }, with a zero of the dtype, which is one of the four.
template <class Use>
auto with_element_type(DType dtype, const Use& use) {
  if (dtype == DType::f32) return use(0.0F);
  if (dtype == DType::f64) return use(0.0);
  if (dtype == DType::c64) return use(std::complex<float>());
  return use(std::complex<double>());
}

/// A count of rows or columns, as LAPACK's integer.
inline lapack_int checked_size(int64_t count) {
  if (count > std::numeric_limits<lapack_int>::max()) {
    fail<UnsupportedError>("lapack", "a size of {} is too large for LAPACK's integers", count);
  }
  return static_cast<lapack_int>(count);
}

/// The leading dimension of a column-major matrix, which LAPACK wants positive even if it is empty.
inline lapack_int leading(int64_t rows) { return checked_size(std::max<int64_t>(rows, 1)); }

/// A CPU tensor (…, m, n) whose matrices lie one after another, each column by column.
inline Tensor empty_column_major(Shape shape, DType dtype) {
  std::swap(shape[-1], shape[-2]);
  return view::transpose(Tensor::empty(shape, dtype));
}

/// Such a tensor with the values of `a`, from any device, for LAPACK to overwrite.
inline Tensor column_major_copy(const Tensor& a, DType dtype) {
  Tensor copy = empty_column_major(a.shape(), dtype);
  view::copy(view::to_device(a, Device::cpu()), copy);
  return copy;
}

/// The first element of one matrix of such a tensor, counted over all the leading axes.
template <class T>
T* matrix_at(const Tensor& matrices, int64_t index) {
  return host_pointer<T>(matrices) + index * matrices.size(-2) * matrices.size(-1);
}

/// Throws at a negative `info`, and returns any other.
inline lapack_int checked_info(std::string_view op, lapack_int info) {
  if (info == LAPACK_WORK_MEMORY_ERROR || info == LAPACK_TRANSPOSE_MEMORY_ERROR) {
    fail<OutOfMemoryError>(op, "there is no memory for LAPACK's workspace");
  }
  if (info < 0) fail<LinAlgError>(op, "LAPACK refused argument {}, which may hold NaN", -info);
  return info;
}

}  // namespace weft::lapack
