#include "weft/device.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "core/backend.h"
#include "core/fail.h"
#include "core/random_state.h"

namespace weft {
namespace {

/// What all handles to one back end own together. It cannot hold a Tensor, whose own handle would
/// keep the device open for ever.
struct OpenDevice {
  std::shared_ptr<Backend> backend;  // first, so that it outlives its memory
  std::once_flag has_random_state;
  std::shared_ptr<Storage> random_state;
};

/// `owner` is needed only if the back end has no handle yet.
std::shared_ptr<OpenDevice> open_device(const Backend* backend, std::shared_ptr<Backend> owner) {
  struct Registry {
    std::mutex mutex;
    std::map<const Backend*, std::weak_ptr<OpenDevice>> devices;
  };
  static auto* const registry = new Registry;  // other statics' destructors may still need it
  const std::lock_guard lock(registry->mutex);
  std::shared_ptr<OpenDevice> device = registry->devices[backend].lock();
  if (!device) {
    std::erase_if(registry->devices, [](const auto& entry) { return entry.second.expired(); });
    registry->devices[backend] = device = std::make_shared<OpenDevice>();
    device->backend = std::move(owner);
  }
  return device;
}

}  // namespace

Device::Device(std::shared_ptr<Backend> backend) {
  Backend* const pointer = backend.get();
  backend_ = {open_device(pointer, std::move(backend)), pointer};
}

Tensor default_random_state(const Device& device) {
  const std::shared_ptr<OpenDevice> open = open_device(&device.backend(), nullptr);
  std::call_once(open->has_random_state, [&] {
    open->random_state = Tensor::from<uint32_t>({0, 0, 0, 0}, {4}, device).impl().storage;
  });
  return Tensor(std::make_shared<TensorImpl>(
      TensorImpl{device, open->random_state, {4}, {1}, 0, DType::u32}));
}

std::string_view to_string(DeviceKind kind) {
  constexpr std::string_view names[] = {"cpu", "discrete", "integrated", "virtual", "software"};
  return names[static_cast<int>(kind)];
}

bool DeviceInfo::has(std::string_view feature) const {
  return std::find(features.begin(), features.end(), feature) != features.end();
}

const DeviceInfo& Device::info() const { return backend_->info(); }

std::string Device::describe() const {
  const DeviceInfo& about = info();
  if (is_cpu()) return message("cpu {} ({})", about.name, about.driver);
  const std::string_view kind =
      about.kind == DeviceKind::software_gpu ? "software adapter" : to_string(about.kind);
  return message("{} {} ({}, {})", about.id, about.name, kind, about.driver);
}

void Device::flush() const { backend_->flush(); }
void Device::synchronize() const { backend_->synchronize(); }
DeviceCounters Device::counters() const { return backend_->counters(); }
void Device::reset_peak_memory() const { backend_->reset_peak_memory(); }
void Device::set_max_memory(uint64_t bytes) const { backend_->set_max_memory(bytes); }
void Device::release_cached_memory() const { backend_->release_cached_memory(); }
void Device::set_profiling(bool enabled) const { backend_->set_profiling(enabled); }
std::vector<KernelTime> Device::take_profile() const { return backend_->take_profile(); }

}  // namespace weft
