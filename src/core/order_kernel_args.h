// What the kernels for running totals and sorting compute, on the terms of kernel_args.h.
#pragma once

#include "weft/tensor.h"

namespace weft {

enum class Running { sum, product, max, min };

/// out[·, i, ·] combines x[·, 0 … i, ·]. Integers work too, and wrap. NaN wins a max or min.
struct ScanArgs {
  Running running;
  Tensor x;    // (outer, n, inner)
  Tensor out;  // (outer, n, inner)
};

/// Sorts each row stably. NaN is the largest value, and -0 equals 0.
struct SortArgs {
  Tensor x;        // (rows, n), of any plain real dtype; n fits i32
  Tensor values;   // (rows, n) of x's dtype, optional
  Tensor indices;  // (rows, n) i32, optional
  bool descending = false;
  /// If not 0, x holds integers from 0 to below 2^key_bits, which a GPU sorts in fewer passes.
  int key_bits = 0;
};

/// How to turn an element's bits into an unsigned key of the same width and order.
struct KeyFormat {
  explicit KeyFormat(DType dtype)
      : sign(is_signed(dtype) ? uint64_t{1} << (8 * byte_size(dtype) - 1) : 0),
        largest_magnitude(dtype == DType::f64       ? 0x7FF0000000000000
                          : dtype == DType::f32     ? 0x7F800000
                          : dtype == DType::bf16    ? 0x7F80
                          : dtype == DType::f16     ? 0x7C00
                          : dtype == DType::f8_e5m2 ? 0x7C
                          : dtype == DType::f8_e4m3 ? 0x7E
                                                    : 0) {}

  uint64_t sign;
  uint64_t largest_magnitude;  // of a float that is not NaN; 0 for an integer
};

}  // namespace weft
