// Choosing between the back ends.
#include <charconv>

#include "backend/gpu/adapters.h"
#include "core/fail.h"

namespace weft {

std::vector<DeviceInfo> Device::list() {
  std::vector<DeviceInfo> devices = gpu::list_adapters();
  devices.insert(devices.begin(), cpu().info());
  return devices;
}

Device Device::automatic() {
  const std::vector<DeviceInfo> adapters = gpu::list_adapters();
  if (adapters.empty() || adapters.front().kind == DeviceKind::software_gpu) return cpu();
  return gpu();
}

Device Device::open(std::string_view name) {
  if (name == "auto") return automatic();
  if (name == "cpu") return cpu();
  if (name == "gpu") return gpu();
  if (name.starts_with("gpu:")) {
    int index = 0;
    const char* const end = name.data() + name.size();
    const auto [stop, error] = std::from_chars(name.data() + 4, end, index);
    if (error == std::errc() && stop == end && index >= 0) return gpu({.index = index});
  }
  fail<ArgumentError>("device", "'{}' is not one of auto, cpu, gpu and gpu:N", name);
}

}  // namespace weft
