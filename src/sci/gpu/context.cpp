#include "backend/gpu/gpu_backend.h"
#include "sci/kernel.h"

namespace weft::sci {

void with_context(const Device& device, const std::function<void(gpu::Context&)>& use) {
  gpu::Context& context = static_cast<gpu::GpuBackend&>(device.backend()).context();
  const std::lock_guard lock(context.mutex);
  use(context);
}

}  // namespace weft::sci
