#pragma once

#include "weft/device.h"

namespace weft {

/// How Weft shares a GPU with an app's own frames.
struct GpuBudget {
  /// Work is cut into submissions that take the GPU about this long. 0 is no limit.
  double milliseconds = 0;
  /// The most unfinished submissions, up to 32; the thread that records more waits. 0 is one under
  /// a limit on time, and otherwise 32.
  int max_queued = 0;
};

/// Applies from the next dispatch on, to captured steps too, and changes no result. It never waits,
/// so it may be called in every frame. The CPU ignores it. Throws ArgumentError.
void set_gpu_budget(const Device& device, const GpuBudget& budget);

}  // namespace weft
