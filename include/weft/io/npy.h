#pragma once

#include <filesystem>

#include "weft/tensor.h"

namespace weft {

/// Writes a file for numpy.load, atomically. NumPy lacks bf16, the 8-bit floats and the quantized
/// types, so they are widened to f32.
void save_npy(const std::filesystem::path& path, const Tensor& tensor);

}  // namespace weft
