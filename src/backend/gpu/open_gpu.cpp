// Device::gpu: choosing an adapter and a profile, and sharing devices that are open.
#include <algorithm>
#include <cstdlib>

#include "backend/gpu/gpu_backend.h"
#include "core/fail.h"

namespace weft {
namespace {

constexpr uint64_t min_binding_bytes = 4096;

GpuProfile profile_from_environment() {
  const char* variable = std::getenv("WEFT_GPU_PROFILE");
  const std::string_view name = variable != nullptr ? variable : "";
  if (name.empty() || name == "full") return GpuProfile::full;
  if (name == "subgroups") return GpuProfile::subgroups;
  if (name == "baseline") return GpuProfile::baseline;
  fail<ArgumentError>("gpu", "WEFT_GPU_PROFILE is '{}', not baseline, subgroups or full", name);
}

std::shared_ptr<gpu::GpuBackend> open_backend(const GpuOptions& options) {
  const std::vector<gpu::Capabilities> adapters = gpu::find_adapters();
  if (adapters.empty()) {
    fail<DeviceError>("gpu",
                      "no GPU adapter was found: install the GPU's Vulkan, Metal or D3D12 driver, "
                      "or use the cpu device");
  }
  if (*options.index < 0 || *options.index >= std::ssize(adapters)) {
    fail<DeviceError>("gpu", "there is no adapter gpu:{}; the last is gpu:{}", *options.index,
                      adapters.size() - 1);
  }
  gpu::Capabilities capabilities = adapters[*options.index].restricted_to(*options.profile);
  uint64_t& binding_bytes = capabilities.adapter.limits.binding_bytes;
  if (options.max_binding_bytes != 0) {
    binding_bytes = std::clamp(options.max_binding_bytes, min_binding_bytes, binding_bytes);
  }
  capabilities.checks_bounds = gpu::is_switched_on("WEFT_GPU_CHECKS");
  return std::make_shared<gpu::GpuBackend>(capabilities);
}

bool is_lost(gpu::Context& context) {
  // A thread that holds the lock is using the device, and will meet a loss by itself.
  if (const std::unique_lock lock(context.mutex, std::try_to_lock); lock) {
    context.driver.look_for_loss();
  }
  return context.driver.is_lost();
}

}  // namespace

Device Device::gpu(const GpuOptions& options) {
  GpuOptions resolved = options;
  resolved.index = options.index.value_or(0);
  if (!options.profile) resolved.profile = profile_from_environment();

  static std::mutex mutex;
  static std::vector<std::pair<GpuOptions, std::weak_ptr<gpu::GpuBackend>>> opened;
  const std::lock_guard lock(mutex);
  std::erase_if(opened, [](const auto& entry) { return entry.second.expired(); });
  for (const auto& [key, backend] : opened) {
    // Old tensors keep a lost device alive, and a new one opens beside it.
    if (auto alive = backend.lock(); alive && key == resolved && !is_lost(alive->context())) {
      return Device(std::move(alive));
    }
  }
  std::shared_ptr<gpu::GpuBackend> backend = open_backend(resolved);
  opened.emplace_back(resolved, backend);
  return Device(std::move(backend));
}

}  // namespace weft
