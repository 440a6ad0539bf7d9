// Quantized matrices in host memory.
#pragma once

#include "backend/cpu/memory.h"
#include "backend/cpu/primitives.h"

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

/// A few rows of activations, rounded for a BlockDot.
class RoundedRows {
 public:
  /// Whether that is possible, and quicker than dequantising once for all the rows.
  static bool suit(DType weights, int64_t rows, int64_t columns);

  RoundedRows(DType weights, const Matrix& a, int64_t rows, int64_t columns);

  /// out = these rows · wᵀ.
  void dot(const QuantizedRows& w, int64_t w_rows, float* out, int64_t out_row_stride) const;

 private:
  static constexpr int64_t most_rows = 8;

  RoundedRow row(int64_t index) const;

  const BlockDot& kernel_;
  int64_t rows_, columns_, stride_;
  Scratch<int16_t> codes_;
  Scratch<float> scales_, sums_;
};

}  // namespace weft::cpu
