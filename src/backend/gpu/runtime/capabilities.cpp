#include "backend/gpu/runtime/capabilities.h"

#include <algorithm>
#include <array>

#include "backend/gpu/adapters.h"
#include "backend/gpu/runtime/driver_device.h"
#include "core/fail.h"

namespace weft::gpu {
namespace {

// Kernels index with 32-bit integers, some of them signed.
constexpr uint64_t max_binding_bytes = (uint64_t{1} << 31) - 256;

Capabilities usable_part(const WeftAdapter& adapter, uint32_t driver_index) {
  Capabilities result{0, driver_index, adapter};
  WeftLimits& limits = result.adapter.limits;
  limits.binding_bytes = std::min(limits.binding_bytes, max_binding_bytes) / 256 * 256;
  const bool matrix_kernels_fit = result.has(WEFT_FEATURE_F16) &&
                                  result.has(WEFT_FEATURE_SUBGROUPS) &&
                                  limits.workgroup_bytes >= 32768 && adapter.subgroup_max <= 64;
  if (!matrix_kernels_fit || result.fragment_side() == 0) {
    result.adapter.features &= ~WEFT_FEATURE_MATRICES;
  }
  return result;
}

}  // namespace

int Capabilities::fragment_side() const {
  if (!has(WEFT_FEATURE_MATRICES)) return 0;
  return (adapter.matrix_sides & 16) != 0 ? 16 : static_cast<int>(adapter.matrix_sides & 8);
}

int Capabilities::shuffle_width() const {
  return has(WEFT_FEATURE_SUBGROUPS) ? static_cast<int>(std::max(adapter.subgroup_min, 1U)) : 1;
}

DeviceInfo Capabilities::describe() const {
  constexpr DeviceKind kinds[] = {DeviceKind::discrete_gpu, DeviceKind::integrated_gpu,
                                  DeviceKind::virtual_gpu, DeviceKind::software_gpu};
  DeviceInfo info{message("gpu:{}", index), adapter.name, kinds[adapter.kind], adapter.driver};
  constexpr std::pair<uint32_t, const char*> feature_names[] = {
      {WEFT_FEATURE_F16, "f16"},
      {WEFT_FEATURE_SUBGROUPS, "subgroups"},
      {WEFT_FEATURE_MATRICES, "matrix-units"},
      {WEFT_FEATURE_TIMESTAMPS, "timestamps"},
      {WEFT_FEATURE_IMMEDIATES, "immediates"}};
  for (const auto& [feature, name] : feature_names) {
    if (has(feature)) info.features.emplace_back(name);
  }
  info.limits = {{"max_buffer_bytes", limits().buffer_bytes},
                 {"max_binding_bytes", limits().binding_bytes},
                 {"max_storage_bindings", limits().storage_bindings},
                 {"max_workgroup_bytes", limits().workgroup_bytes},
                 {"max_workgroup_threads", limits().workgroup_threads}};
  if (has(WEFT_FEATURE_SUBGROUPS)) {
    info.limits.emplace_back("min_subgroup_size", adapter.subgroup_min);
    info.limits.emplace_back("max_subgroup_size", adapter.subgroup_max);
  }
  if (fragment_side() != 0) info.limits.emplace_back("matrix_side", fragment_side());
  return info;
}

Capabilities Capabilities::restricted_to(GpuProfile profile) const {
  Capabilities result = *this;
  if (profile != GpuProfile::full) result.adapter.features &= ~WEFT_FEATURE_MATRICES;
  if (profile == GpuProfile::baseline) {
    result.adapter.features &= WEFT_FEATURE_TIMESTAMPS;
    result.adapter.limits = {.buffer_bytes = limits().buffer_bytes,
                             .binding_bytes = 128 << 20,
                             .storage_bindings = 8,
                             .workgroup_bytes = 16384,
                             .workgroup_threads = 256,
                             .immediate_bytes = 0};
  }
  return result;
}

std::vector<Capabilities> find_adapters() {
  std::array<WeftAdapter, 64> adapters{};
  auto count = static_cast<uint32_t>(adapters.size());
  check(weft_driver_list_adapters(adapters.data(), &count), "listing adapters");
  std::vector<Capabilities> found;
  found.reserve(count);
  for (uint32_t i = 0; i < count; ++i) found.push_back(usable_part(adapters[i], i));
  std::sort(found.begin(), found.end(), [](const Capabilities& a, const Capabilities& b) {
    return std::pair(a.adapter.kind, a.driver_index) < std::pair(b.adapter.kind, b.driver_index);
  });
  for (size_t i = 0; i < found.size(); ++i) found[i].index = static_cast<int>(i);
  return found;
}

std::vector<DeviceInfo> list_adapters() {
  std::vector<DeviceInfo> infos;
  for (const Capabilities& capabilities : find_adapters()) infos.push_back(capabilities.describe());
  return infos;
}

}  // namespace weft::gpu
