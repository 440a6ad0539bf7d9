// Compiled pipelines on disk. The cache only saves time, so failures here are silent.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "backend/gpu/runtime/capabilities.h"

namespace weft::gpu {

/// Empty if the adapter has no file, or a damaged one.
std::vector<uint8_t> load_pipeline_file(const Capabilities& capabilities);
void save_pipeline_file(const Capabilities& capabilities, std::span<const uint8_t> pipelines);

}  // namespace weft::gpu
