#pragma once

#include <functional>
#include <vector>

#include "weft/device.h"

namespace weft::gpu {

/// Every adapter; the one at index N is "gpu:N". Better ones come first.
std::vector<DeviceInfo> list_adapters();

/// Bounds how far the host runs ahead, and so what the driver holds for unfinished work.
inline constexpr int max_queued_submissions = 32;

/// set_gpu_budget() for a GPU and checked values.
void limit_submissions(const Device& device, double seconds, int max_queued);

/// If the GPU is capturing a step, each replay will call `effect` at this point of the step.
void call_in_replays(const Device& device, const std::function<void()>& effect);

}  // namespace weft::gpu
