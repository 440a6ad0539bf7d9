#pragma once

#include "ops/shared.h"

namespace weft::polynomial {

/// x as a vector, of one entry if it is a number. Throws ShapeError if it has more axes.
inline Tensor as_vector(std::string_view op, const Tensor& x) {
  if (x.rank() > 1) fail<ShapeError>(op, "expected a vector, but the shape is {}", x.shape());
  ops::check_not_quantized(op, x.dtype());
  return reshape(x, {x.numel()});
}

inline bool is_inexact(DType dtype) { return is_floating(dtype) || is_complex(dtype); }
/// The dtype of a quotient.
inline DType inexact_dtype(DType dtype) { return is_inexact(dtype) ? dtype : DType::f32; }

}  // namespace weft::polynomial
