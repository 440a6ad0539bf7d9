#include "binding.h"

namespace weft::python {
namespace {

std::vector<Fields> list_devices() {
  const std::vector<DeviceInfo> found = [] {
    const WithoutGil released;
    return Device::list();
  }();
  std::vector<Fields> rows;
  rows.reserve(found.size());
  for (const DeviceInfo& info : found) {
    const std::map<std::string, uint64_t> limits(info.limits.begin(), info.limits.end());
    rows.push_back(fields("id", info.id, "name", info.name, "kind", to_string(info.kind), "driver",
                          info.driver, "features", info.features, "limits", limits));
  }
  return rows;
}

const Family device_family("ops", [](nb::module_& module) {
  module.def("devices", list_devices, "The CPU and every adapter, as `weft devices --json` has.");
  module.def("synchronize", [](const Device& device) { device.synchronize(); }, "device"_a, no_gil);
  module.def(
      "memory_in_use", [](const Device& device) { return device.counters().bytes_in_use; },
      "device"_a, no_gil);
  module.def(
      "set_max_memory", [](const Device& device, uint64_t bytes) { device.set_max_memory(bytes); },
      "device"_a, "bytes"_a, no_gil);
  module.def("set_cpu_threads", set_cpu_threads, "count"_a, no_gil);
  module.def("cpu_threads", cpu_threads);
});

}  // namespace
}  // namespace weft::python
