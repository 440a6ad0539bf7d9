#pragma once

#include <functional>

namespace weft::cli {

/// Long enough for an idle GPU to raise its clock.
constexpr double warm_up_seconds = 0.5;

/// Seconds, over repeated runs.
struct Timing {
  double median = 0, fastest = 0, slowest = 0;
};

double seconds_of(const std::function<void()>& work);

/// Runs `work` once to compile its kernels and for `warm_up` seconds more to raise
/// clocks, and then times it `repeats` times. `prepare` runs before each, untimed.
Timing measure(const std::function<void()>& work, int repeats, double warm_up,
               const std::function<void()>& prepare = {});

}  // namespace weft::cli
