#pragma once

#include <functional>

namespace weft::cli {

/// Seconds, over repeated runs.
struct Timing {
  double median = 0, fastest = 0, slowest = 0;
};

double seconds_of(const std::function<void()>& work);

/// Runs `work` for at least `warm_up` seconds and at least once, which compiles kernels and raises
/// clocks, and then times it `repeats` times.
Timing measure(const std::function<void()>& work, int repeats, double warm_up);

}  // namespace weft::cli
