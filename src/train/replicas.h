#pragma once

#include <functional>
#include <memory>

#include "weft/train/trainer.h"

namespace weft::train {

/// What a trainer does with the copies of its model on other ranks. This class is for no others,
/// and keeps MPI out of the web build. See distributed::GradientSum for the last four.
class Replicas {
 public:
  virtual ~Replicas() = default;

  virtual int64_t all_reduce(int64_t value, Communicator::Op /*op*/) { return value; }
  virtual Tensor sum(Tensor x) { return x; }

  virtual void watch(const std::function<void()>& backward) { backward(); }
  virtual void begin_pass(bool /*sends*/) {}
  /// Sums the gradients, the loss, and `metrics` if it is defined.
  virtual Communication finish(const Tensor& /*metrics*/) { return {}; }
  virtual bool abandon() { return true; }
};

/// Checks that the ranks train alike, and gives them all rank 0's trainable weights.
std::unique_ptr<Replicas> join_replicas(optim::Optimizer& optimizer, const TrainerOptions& options);

}  // namespace weft::train
