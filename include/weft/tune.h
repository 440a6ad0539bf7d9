#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "weft/device.h"

namespace weft {

/// The outcome of a search for one kernel at one shape.
struct TunedKernel {
  std::string problem;        ///< the kernel, its operands and its sizes
  std::string shipped, best;  ///< tiles; the same unless another was at least 3% faster
  double shipped_seconds = 0, best_seconds = 0;
  int tiles_tried = 0;
};

/// Runs `workload`, and searches the tiles of each matrix product and attention that it records on
/// the device. The winners are saved in tuning_file(), for every later use of that adapter. Throws
/// UnsupportedError for the CPU, and IoError.
std::vector<TunedKernel> tune(const Device& device, const std::function<void()>& workload,
                              const std::function<void(const TunedKernel&)>& on_tuned = {});

/// Empty for the CPU, or if the environment names no cache folder.
std::filesystem::path tuning_file(const Device& device);

/// Deletes that file, and goes back to the shipped tiles.
void forget_tuning(const Device& device);

}  // namespace weft
