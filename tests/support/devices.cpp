#include "support/devices.h"

#include <map>
#include <stdexcept>

namespace weft::test {
namespace {

std::map<std::string, Device> open_devices;

// Devices close before exit, while the graphics driver is still loaded.
class CloseDevices : public testing::Environment {
  void TearDown() override { open_devices.clear(); }
};
const auto* const close_devices = testing::AddGlobalTestEnvironment(new CloseDevices);

Device open_form(const std::string& form) {
  if (form == "cpu") return Device::cpu();
  if (form == "baseline") return Device::gpu({.profile = GpuProfile::baseline});
  const bool full = form == "full";
  Device device = Device::gpu({.profile = full ? GpuProfile::full : GpuProfile::subgroups});
  const std::string feature = full ? "matrix-units" : "subgroups";
  if (!device.info().has(feature)) {
    throw std::runtime_error(device.describe() + " lacks " + feature + ": run scripts/test");
  }
  return device;
}

}  // namespace

std::vector<std::string> gpu_forms() {
#if WEFT_GPU
  return {"baseline", "subgroups", "full"};
#else
  return {};
#endif
}

std::vector<std::string> device_forms() {
  std::vector<std::string> forms = gpu_forms();
  forms.insert(forms.begin(), "cpu");
  return forms;
}

Device device_for(const std::string& form) {
  if (!open_devices.contains(form)) open_devices.emplace(form, open_form(form));
  return open_devices.at(form);
}

}  // namespace weft::test
