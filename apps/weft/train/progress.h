#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "weft/train/run.h"

namespace weft::cli {

/// Shows a run on standard error. Evaluations and samples are lines that stay. Below them a
/// terminal gets a live dashboard, and anything else a line every few seconds.
class ProgressDisplay {
 public:
  ProgressDisplay(const TrainingRun& run, Device device);

  /// Call it after every step.
  void update();

 private:
  using Clock = std::chrono::steady_clock;

  std::string losses(const StepMetrics& row) const;
  std::string speed() const;
  std::vector<std::string> dashboard() const;

  const TrainingRun& run_;
  Device device_;
  bool is_live_;
  size_t rows_seen_, samples_seen_;
  Clock::time_point shown_;
  // The time left is estimated from the end of the first step, which compiles kernels.
  Clock::time_point start_;
  int64_t start_step_ = 0;
};

}  // namespace weft::cli
