#pragma once

#include "ops/shared.h"

namespace weft::ops {

/// Whether each element is not zero: x itself if it is boolean.
inline Tensor truth_of(std::string_view op, const Tensor& x) {
  check_not_quantized(op, x.dtype());
  return x.dtype() == DType::boolean ? x : x != 0;
}

}  // namespace weft::ops
