// Stands in for the GPU back end in a build with WEFT_GPU=OFF.
#include "backend/gpu/adapters.h"
#include "core/fail.h"

namespace weft {

std::vector<DeviceInfo> gpu::list_adapters() { return {}; }

Device Device::gpu(const GpuOptions& /*options*/) {
  fail<DeviceError>("gpu", "this build of Weft has no GPU back end (WEFT_GPU=OFF)");
}

}  // namespace weft
