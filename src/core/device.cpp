#include "weft/device.h"

#include <algorithm>

#include "core/backend.h"
#include "core/fail.h"

namespace weft {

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
