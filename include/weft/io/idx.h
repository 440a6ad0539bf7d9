#pragma once

#include <cstdint>
#include <filesystem>

#include "weft/io/byte_source.h"
#include "weft/tensor.h"

namespace weft {

struct IdxOptions {
  uint64_t max_bytes = uint64_t{4} << 30;  ///< a larger array is refused before it is read
};

/// The array in an idx file, such as MNIST's, as a CPU tensor of u8, i8, i16, i32, f32 or f64.
/// Gzip is recognised by the contents. Throws NotFoundError or FormatError.
Tensor read_idx(const std::filesystem::path& path, const IdxOptions& options = {});
Tensor read_idx(const ByteSource& source, const IdxOptions& options = {});

}  // namespace weft
