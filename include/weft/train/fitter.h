// The parts of fit(), for a loop of your own or a host that cannot block.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "weft/train/fit.h"

namespace weft {

/// FitMetrics on their way to the host. Later steps do not disturb them.
class PendingMetrics {
 public:
  bool ready() const { return sums_.ready(); }
  /// Waits if need be.
  FitMetrics result();

  // For the library's own use.
  explicit PendingMetrics(const Tensor& sums) : sums_(sums) {}

 private:
  Readback sums_;
};

/// Trains a network one batch at a time, and never waits for the device.
class Fitter {
 public:
  /// As for fit(), whose `epochs` and `callbacks` play no part. The network's module and the
  /// optimizer must outlive the fitter. Each call leaves every module in the mode that it had.
  Fitter(const Network& network, optim::Optimizer& optimizer, const nn::Loss& loss,
         const Examples& examples, const FitOptions& options = {});
  Fitter(Fitter&&) noexcept;
  Fitter& operator=(Fitter&&) noexcept;
  ~Fitter();

  /// Starts the next batch's update. One epoch follows another.
  void step();
  /// Of the steps since the last call.
  PendingMetrics take_metrics();
  /// Starts to measure the held-out examples, if there are any.
  std::optional<PendingMetrics> validate() const;

  int64_t steps_per_epoch() const;
  /// These two are on the CPU.
  const Examples& training() const;
  const std::optional<Examples>& validation() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace weft
