#include "sci/krylov/vectors.h"

#include "ops/checks.h"
#include "weft/autograd.h"

namespace weft::sparse::krylov {

Tensor scale_of(const Tensor& x) {
  const Tensor largest = max(abs(x));
  return where(largest > 0, largest, 1);
}

Tensor in_working_dtype(const LinearOperator& a, const Tensor& x) {
  DType dtype = promote(x.dtype(), is_complex(a.dtype()) ? DType::c64 : DType::f32);
  if (x.device().is_cpu()) dtype = promote(dtype, a.dtype());
  return cast(x, promote(dtype, a(zeros(x.shape(), dtype, x.device())).dtype()));
}

Tensor product_like(const LinearOperator& a, const Tensor& x) {
  const Tensor y = a(x);
  if (is_complex(y.dtype()) && !is_complex(x.dtype())) {
    fail<ArgumentError>("LinearOperator", "one of dtype {} gave {}", a.dtype(), y.dtype());
  }
  return cast(y, x.dtype());
}

void check_order(std::string_view op, std::string_view name, const LinearOperator& a,
                 int64_t size) {
  if (a.shape() != Shape{size, size}) {
    fail<ShapeError>(op, "{} must be square, of shape ({}, {}), not {}", name, size, size,
                     a.shape());
  }
}

Tensor checked_vector(std::string_view op, std::string_view name, const Tensor& x, int64_t size) {
  ops::check_not_quantized(op, x.dtype());
  if (x.shape() != Shape{size} && x.shape() != Shape{size, 1}) {
    fail<ShapeError>(op, "{} must have the shape ({}), not {}", name, size, x.shape());
  }
  return reshape(detach(x), {size});
}

}  // namespace weft::sparse::krylov
