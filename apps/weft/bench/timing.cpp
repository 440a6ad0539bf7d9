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

Timing measure(const std::function<void()>& work, int repeats, double warm_up,
               const std::function<void()>& prepare) {
  const auto run = [&] {
    if (prepare) prepare();
    return seconds_of(work);
  };
  // The first run is mostly compilation, during which a GPU falls to its idle clock.
  run();
  while (warm_up > 0) warm_up -= seconds_of(run);
  std::vector<double> times(repeats);
  for (double& time : times) time = run();
  std::ranges::sort(times);
  return {(times[(repeats - 1) / 2] + times[repeats / 2]) / 2, times.front(), times.back()};
}

}  // namespace weft::cli
