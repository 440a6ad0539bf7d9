// Moving a tensor's elements from and to files, which hold them row-major and little-endian.
#pragma once

#include "io/atomic_file.h"
#include "weft/io/byte_source.h"
#include "weft/io/safetensors.h"

namespace weft {

/// A CPU tensor that maps the source if it can, and is a copy otherwise.
Tensor read_elements(const ByteSource& source, uint64_t offset, const Shape& shape, DType dtype);

/// The same for `count` entries of the first axis of the tensor at `offset`. Throws IndexError.
Tensor read_row_range(const ByteSource& source, uint64_t offset, const TensorInfo& tensor,
                      int64_t first, int64_t count);

void write_elements(AtomicFile& file, const Tensor& tensor, DType dtype);

inline constexpr int64_t usual_piece_elements = 1 << 20;

struct RowRange {
  int64_t first, count;
};

/// Cuts the first axis into pieces of about a million elements, so that converting or uploading a
/// tensor holds little of it at once. Each but the last has a multiple of `group` rows.
std::vector<RowRange> row_pieces(const Shape& shape, int64_t group = 1,
                                 int64_t piece_elements = usual_piece_elements);

/// Overwrites rows of a contiguous tensor on any device with `rows`, which are there or on the CPU.
void write_rows(const Tensor& destination, int64_t first, const Tensor& rows);

}  // namespace weft
