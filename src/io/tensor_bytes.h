// Moving a tensor's elements from and to files, which hold them row-major and little-endian.
#pragma once

#include "io/atomic_file.h"
#include "weft/io/byte_source.h"
#include "weft/tensor.h"

namespace weft {

/// A CPU tensor that maps the source if it can, and is a copy otherwise.
Tensor read_elements(const ByteSource& source, uint64_t offset, const Shape& shape, DType dtype);

void write_elements(AtomicFile& file, const Tensor& tensor, DType dtype);

}  // namespace weft
