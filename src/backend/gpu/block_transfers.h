// Uploads and downloads of quantized tensors, which the host sees as GGUF's blocks.
#pragma once

#include "core/backend.h"

namespace weft::gpu {

void write_blocks(const Tensor& rows, std::span<const std::byte> blocks);
std::unique_ptr<PendingRead> start_reading_blocks(const Tensor& rows);

}  // namespace weft::gpu
