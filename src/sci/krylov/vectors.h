// What every iterative method does with vectors. Scalars are tensors, and stay on the device.
#pragma once

#include <string_view>

#include "weft/ops/complex.h"
#include "weft/ops/creation.h"
#include "weft/ops/elementwise.h"
#include "weft/ops/layout.h"
#include "weft/ops/reduce.h"
#include "weft/sci/linear_operator.h"

namespace weft::sparse::krylov {

/// xᴴ y.
inline Tensor inner_product(const Tensor& x, const Tensor& y) { return sum(conj(x) * y); }
inline Tensor squared_length(const Tensor& x) { return real(inner_product(x, x)); }
inline Tensor length_of(const Tensor& x) { return sqrt(squared_length(x)); }
/// What brings x's largest magnitude to 1, so that its squares neither overflow nor all vanish.
Tensor scale_of(const Tensor& x);

/// The spacing of a working dtype's numbers at 1.
inline double precision_of(DType dtype) {
  return real_dtype(dtype) == DType::f64 ? 0x1p-52 : 0x1p-23;
}

/// `x` in f32 or wider, and as wide as a's products are. It makes one product to find out.
Tensor in_working_dtype(const LinearOperator& a, const Tensor& x);

/// a x, in x's dtype.
Tensor product_like(const LinearOperator& a, const Tensor& x);
/// x itself if there is no operator.
inline Tensor product_like(const std::optional<LinearOperator>& a, const Tensor& x) {
  return a ? product_like(*a, x) : x;
}

/// Checks that an operator is (size, size).
void check_order(std::string_view op, std::string_view name, const LinearOperator& a, int64_t size);
/// A tensor of shape (size) or (size, 1) as a vector outside any graph.
Tensor checked_vector(std::string_view op, std::string_view name, const Tensor& x, int64_t size);

}  // namespace weft::sparse::krylov
