#pragma once

#include <utility>
#include <vector>

#include "weft/train/fit.h"

namespace weft::fitting {

/// Gives each module of a tree its present mode back at the end of the scope.
class ModeScope {
 public:
  explicit ModeScope(nn::Module& root);
  ModeScope(const ModeScope&) = delete;
  ModeScope& operator=(const ModeScope&) = delete;
  ~ModeScope();

 private:
  void remember(nn::Module& module);

  std::vector<std::pair<nn::Module*, bool>> modes_;  // parents before their children
};

/// Runs batches through a network and its loss, and sums the metrics on the device.
class Tally {
 public:
  Tally(Network network, nn::Loss loss, Accuracy accuracy, const Device& device);

  /// Returns the batch's loss. It can be captured.
  Tensor add(const Examples& batch);
  /// The sums of the batches since the last call, for PendingMetrics.
  Tensor take();

 private:
  Accuracy accuracy_for(const Tensor& outputs, const Tensor& targets) const;
  void count_hits(const Tensor& outputs, const Tensor& targets);

  Network network_;
  nn::Loss loss_;
  Accuracy accuracy_;
  Tensor weighted_loss_;
  Tensor examples_, hits_, judged_;  // i32
};

/// measure() without its wait: the result is Tally::take()'s.
Tensor start_measure(const Network& network, const nn::Loss& loss, const Examples& examples,
                     const MeasureOptions& options);

}  // namespace weft::fitting
