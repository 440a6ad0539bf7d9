#pragma once

#include <functional>
#include <string>
#include <vector>

#include "weft/device.h"

namespace weft::cli {

/// One op at one shape.
struct KernelCase {
  std::string name;
  std::string unit;  ///< "GFLOP/s" or "GB/s"
  double work = 0;   ///< the operations or the bytes of one call
  /// Makes random operands, and returns the call.
  std::function<std::function<void()>(const Device&)> prepare;
};

/// GPT-2's shapes and some that fill a large GPU, or small ones for a CPU. Throws ArgumentError if
/// no name contains `filter`.
std::vector<KernelCase> kernel_cases(const Device& device, std::string_view filter);

}  // namespace weft::cli
