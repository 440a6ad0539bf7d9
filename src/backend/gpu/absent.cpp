// Stands in for the GPU back end in a build with WEFT_GPU=OFF.
#include "backend/gpu/adapters.h"
#include "core/fail.h"

namespace weft {

std::vector<DeviceInfo> gpu::list_adapters() { return {}; }

void gpu::limit_submissions(const Device& /*device*/, double /*seconds*/, int /*max_queued*/) {}

Device Device::gpu(const GpuOptions& /*options*/) {
  fail<DeviceError>("gpu", "this build of Weft has no GPU back end (WEFT_GPU=OFF)");
}

}  // namespace weft
