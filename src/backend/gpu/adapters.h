#pragma once

#include <vector>

#include "weft/device.h"

namespace weft::gpu {

/// Every adapter; the one at index N is "gpu:N". Better ones come first.
std::vector<DeviceInfo> list_adapters();

}  // namespace weft::gpu
