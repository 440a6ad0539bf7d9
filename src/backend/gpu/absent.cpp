// Stands in for the GPU back end in a build with WEFT_GPU=OFF.
#include "backend/gpu/adapters.h"
#include "core/fail.h"

namespace weft {

std::vector<DeviceInfo> gpu::list_adapters() { return {}; }

void gpu::limit_submissions(const Device& /*device*/, double /*seconds*/, int /*max_queued*/) {}

void gpu::call_in_replays(const Device& /*device*/, const std::function<void()>& /*effect*/) {}

Device Device::gpu(const GpuOptions& /*options*/) {
  fail<DeviceError>("gpu", "this build of Weft has no GPU back end (WEFT_GPU=OFF)");
}

}  // namespace weft
