#pragma once

#include <cstdlib>

#include "weft/ops.h"

namespace weft::test {

/// A GPU that throws if a kernel reaches outside its tensors.
inline Device checked_gpu() {
  setenv("WEFT_GPU_CHECKS", "1", 1);
  // Options that no other test has, so that it opens afresh.
  Device device = Device::gpu({.profile = GpuProfile::full, .max_binding_bytes = 32 << 20});
  unsetenv("WEFT_GPU_CHECKS");
  return device;
}

/// i32 values far outside any axis, and just outside one of 8. The host cannot see them.
inline Tensor wild_indices(const Shape& shape, const Device& device) {
  const std::vector<int32_t> cycle = {INT32_MAX, INT32_MIN, 8, -9, 1 << 30, -1, 1 << 26, 3};
  std::vector<int32_t> values(shape.numel());
  for (size_t i = 0; i < values.size(); ++i) values[i] = cycle[i % cycle.size()];
  return Tensor::from(values, shape, device) + 0;
}

}  // namespace weft::test
