#include "timing.h"

#include <algorithm>
#include <chrono>
#include <vector>

namespace weft::cli {

double seconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

Timing measure(const std::function<void()>& work, int repeats, double warm_up) {
  // A short first run is mostly compilation, so it does not count towards the warm-up.
  if (seconds_of(work) < 10 * warm_up) {
    while (warm_up > 0) warm_up -= seconds_of(work);
  }
  std::vector<double> times(repeats);
  for (double& time : times) time = seconds_of(work);
  std::ranges::sort(times);
  return {(times[(repeats - 1) / 2] + times[repeats / 2]) / 2, times.front(), times.back()};
}

}  // namespace weft::cli
