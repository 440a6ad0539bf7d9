#pragma once

#include <cstdint>
#include <vector>

#include "driver/driver.h"
#include "weft/device.h"

namespace weft::gpu {

/// What kernels may use on an adapter.
struct Capabilities {
  int index;              ///< N of "gpu:N"
  uint32_t driver_index;  ///< the driver's own number for it
  WeftAdapter adapter;
  bool checks_bounds = false;  ///< see BoundsChecks

  bool has(uint32_t feature) const { return (adapter.features & feature) != 0; }
  const WeftLimits& limits() const { return adapter.limits; }
  /// The side of the fragments that matrix kernels use; 0 without matrix units.
  int fragment_side() const;
  /// How many neighbouring threads are sure to share a subgroup; 1 without subgroups.
  int shuffle_width() const;

  DeviceInfo describe() const;
  /// What is left under a profile.
  Capabilities restricted_to(GpuProfile profile) const;
};

/// Better adapters come first.
std::vector<Capabilities> find_adapters();

}  // namespace weft::gpu
