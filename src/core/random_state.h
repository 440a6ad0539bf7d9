#pragma once

#include "weft/tensor.h"

namespace weft {

/// The (4) u32 state of a device's own generator, which lasts as long as the device is open. The
/// first call uploads it.
Tensor default_random_state(const Device& device);

}  // namespace weft
