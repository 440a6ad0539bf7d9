// Quantized matrices in host memory.
#pragma once

#include "core/storage.h"

namespace weft::cpu {

/// Rows of whole blocks.
struct QuantizedRows {
  const std::byte* data;
  DType dtype;
  int64_t row_bytes;

  /// Of a contiguous tensor whose rows hold `width` values.
  static QuantizedRows of(const Tensor& x, int64_t width) {
    return {host_pointer(x), x.dtype(), static_cast<int64_t>(byte_size(x.dtype(), width))};
  }

  const std::byte* row(int64_t index) const { return data + index * row_bytes; }
  /// `column` starts a block.
  QuantizedRows from(int64_t row_index, int64_t column) const {
    return {row(row_index) + byte_size(dtype, column), dtype, row_bytes};
  }

  void dequantize(int64_t rows, int64_t columns, float* out, int64_t out_row_stride) const;
};

}  // namespace weft::cpu
