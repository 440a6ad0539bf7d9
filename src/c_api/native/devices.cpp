#include <vector>

#include "c_api/native/boundary.h"
#include "weft/gpu_budget.h"

using weft::c_api::Call;
using weft::c_api::guarded;

namespace {

static_assert(static_cast<int>(weft::DeviceKind::cpu) == WEFT_DEVICE_CPU &&
              static_cast<int>(weft::DeviceKind::discrete_gpu) == WEFT_DEVICE_DISCRETE_GPU &&
              static_cast<int>(weft::DeviceKind::integrated_gpu) == WEFT_DEVICE_INTEGRATED_GPU &&
              static_cast<int>(weft::DeviceKind::virtual_gpu) == WEFT_DEVICE_VIRTUAL_GPU &&
              static_cast<int>(weft::DeviceKind::software_gpu) == WEFT_DEVICE_SOFTWARE_GPU);

weft_device_info info_for_c(const weft::DeviceInfo& about) {
  weft_device_info info{.kind = static_cast<int32_t>(about.kind)};
  about.id.copy(info.id, sizeof info.id - 1);
  about.name.copy(info.name, sizeof info.name - 1);
  return info;
}

}  // namespace

weft_status weft_device_list(weft_device_info* devices, size_t capacity, size_t* count) {
  return guarded(__func__, [&](Call call) {
    size_t& found = call.required(count, "count");
    std::vector<weft_device_info> infos;
    for (const weft::DeviceInfo& about : weft::Device::list()) infos.push_back(info_for_c(about));
    call.deliver<weft_device_info>(infos, devices, capacity, found);
  });
}

weft_status weft_device_open(const char* name, weft_device** device) {
  return guarded(__func__, [&](Call call) {
    weft_device*& opened = call.result(device, "device");
    opened = new weft_device{weft::Device::open(call.text(name, "name"))};
  });
}

weft_status weft_device_get_info(const weft_device* device, weft_device_info* info) {
  return guarded(__func__, [&](Call call) {
    call.required(info, "info") = info_for_c(call.required(device, "device").device.info());
  });
}

weft_status weft_device_set_max_memory(weft_device* device, uint64_t bytes) {
  return guarded(__func__,
                 [&](Call call) { call.required(device, "device").device.set_max_memory(bytes); });
}

weft_status weft_device_set_gpu_budget(weft_device* device, double milliseconds,
                                       int32_t max_queued) {
  return guarded(__func__, [&](Call call) {
    weft::set_gpu_budget(call.required(device, "device").device, {milliseconds, max_queued});
  });
}

void weft_device_free(weft_device* device) { weft::c_api::free_later(device); }
