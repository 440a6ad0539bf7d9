// A browser caches compiled pipelines itself.
#include "backend/gpu/runtime/pipeline_file.h"

namespace weft::gpu {

std::vector<uint8_t> load_pipeline_file(const Capabilities&) { return {}; }
void save_pipeline_file(const Capabilities&, std::span<const uint8_t>) {}

}  // namespace weft::gpu
