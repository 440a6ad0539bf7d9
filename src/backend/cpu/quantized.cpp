#include "backend/cpu/quantized.h"

#include "backend/cpu/block.h"
#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/prefetch.h"

namespace weft::cpu {

void QuantizedRows::dequantize(int64_t rows, int64_t columns, float* out,
                               int64_t out_row_stride) const {
  const BlockDot* const kernel = simd_primitives().block_dot(dtype);
  if (kernel != nullptr && kernel->dequantize != nullptr && columns >= block_dot_step) {
    const auto bytes = static_cast<int64_t>(byte_size(dtype, columns));
    for (int64_t i = 0; i < rows; ++i) {
      // The same part of the next rows, which a product asks for next.
      for (int64_t at = 0; at < bytes; at += cache_line) prefetch(row(i), rows * row_bytes + at);
      kernel->dequantize(row(i), columns, out + i * out_row_stride);
    }
    return;
  }
  constexpr int64_t step = UnpackedBlocks::capacity;
  const size_t step_bytes = byte_size(dtype, step);
  const auto expand = simd_primitives().expand_blocks;
  UnpackedBlocks unpacked;
  for (int64_t i = 0; i < rows; ++i, out += out_row_stride) {
    for (int64_t at = 0; at < columns; at += step) {
      const int64_t count = std::min(step, columns - at);
      unpack_blocks(dtype, row(i) + at / step * step_bytes, count, unpacked);
      expand(unpacked, count, out + at);
    }
  }
}

bool RoundedRows::suit(DType weights, int64_t rows, int64_t columns) {
  return rows <= most_rows && columns >= block_dot_step &&
         simd_primitives().block_dot(weights) != nullptr;
}

RoundedRows::RoundedRows(DType weights, const Matrix& a, int64_t rows, int64_t columns)
    : kernel_(*simd_primitives().block_dot(weights)),
      rows_(rows),
      columns_(columns),
      stride_(round_up(columns, block_dot_step)),
      codes_(rows * stride_),
      scales_(rows * stride_ / 16),
      sums_(rows * stride_ / 16) {
  const Scratch<float> buffer(columns);
  for (int64_t i = 0; i < rows; ++i) {
    kernel_.round(load(a.row(i), columns, buffer.data()), columns, row(i));
  }
}

RoundedRow RoundedRows::row(int64_t index) const {
  const int64_t at = index * stride_;
  return {&codes_[at], &scales_[at / 16], &sums_[at / 16]};
}

void RoundedRows::dot(const QuantizedRows& w, int64_t w_rows, float* out,
                      int64_t out_row_stride) const {
  RoundedRow own[most_rows];
  for (int64_t i = 0; i < rows_; ++i) own[i] = row(i);
  for (int64_t j = 0; j < w_rows; ++j) {
    for (int64_t i = 0; i < rows_; ++i) {
      out[i * out_row_stride + j] = kernel_.dot(own[i], w.row(j), columns_);
    }
  }
}

void CpuBackend::dequantize(const DequantizeArgs& args) {
  const QuantizedRows blocks = QuantizedRows::of(args.x, args.x.numel());
  const Line out = line_of(args.out);
  parallel_chunks(args.x.numel(), [&](int64_t start, int64_t count) {
    float buffer[chunk_size];
    float* const values = staging(out.from(start), buffer);
    blocks.from(0, start).dequantize(1, count, values, 0);
    store(values, count, out.from(start));
  });
}

}  // namespace weft::cpu
