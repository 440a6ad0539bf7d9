// How much work generation gives a device at a time.
#pragma once

#include <cstddef>
#include <cstdint>

#include "weft/device.h"

namespace weft {

/// Tokens in a pass over a prompt. It bounds the temporaries, and keeps each submission short of a
/// desktop GPU's watchdog.
inline constexpr int64_t prefill_chunk = 512;

/// A wait for a GPU takes about as long as a small model's step, so two more steps cover it.
inline size_t steps_in_flight(const Device& device) { return device.is_cpu() ? 1 : 3; }

}  // namespace weft
