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

/// GPT-2's shapes and some that fill a large GPU, or with `small` ones that suit a CPU.
std::vector<KernelCase> kernel_cases(bool small);

}  // namespace weft::cli
