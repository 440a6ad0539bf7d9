#include "backend/cpu/block.h"
#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/quantized.h"
#include "core/blocks.h"

namespace weft::cpu {

void QuantizedRows::dequantize(int64_t rows, int64_t columns, float* out,
                               int64_t out_row_stride) const {
  for (int64_t i = 0; i < rows; ++i) {
    dequantize_blocks(dtype, row(i), columns, out + i * out_row_stride);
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
