// Batches of matrices in the form that LAPACK overwrites.
#pragma once

#include "sci/host.h"
#include "sci/lapack.h"

/// LAPACKE's routine for T, which is double or Complex.
#define WEFT_DOUBLE_LAPACK(T, name) WEFT_DOUBLE_LAPACK_EITHER(T, name, name)
#define WEFT_DOUBLE_LAPACK_EITHER(T, real_name, complex_name) \
  ::weft::lapack::pick<T>(nullptr, LAPACKE_d##real_name, nullptr, LAPACKE_z##complex_name)

namespace weft::linalg {

/// Finite square matrices as a column-major copy in double precision. Refuses tracked ones.
inline Tensor square_operand(std::string_view op, const Tensor& a, DType dtype) {
  host::check_square(op, a);
  host::refuse_tracked(op, a);
  return lapack::column_major_copy(host::fetch_finite(op, a, dtype), host::double_dtype(dtype));
}

/// The same for the second matrices of a pencil.
inline Tensor pencil_operand(std::string_view op, const Tensor& a, const Tensor& b, DType dtype) {
  if (a.shape() != b.shape()) {
    fail<ShapeError>(op, "the shapes of a and b differ: {} and {}", a.shape(), b.shape());
  }
  return square_operand(op, b, dtype);
}

/// alpha / beta, with a real infinity for a zero beta.
inline host::Complex pencil_eigenvalue(host::Complex alpha, host::Complex beta) {
  if (beta != 0.0) return alpha / beta;
  return alpha == 0.0 ? std::numeric_limits<double>::quiet_NaN()
                      : std::numeric_limits<double>::infinity();
}

/// How many matrices there are to work on: none if they are empty.
inline int64_t filled_matrices(const Tensor& matrices) {
  return matrices.numel() == 0 ? 0 : host::batch_shape(matrices).numel();
}

inline void check_iteration(std::string_view op, lapack_int info, const Tensor& matrices,
                            int64_t entry) {
  if (lapack::checked_info(op, info) > 0) {
    fail<LinAlgError>(op, "the iteration did not converge{}", host::batch_place(matrices, entry));
  }
}

}  // namespace weft::linalg
