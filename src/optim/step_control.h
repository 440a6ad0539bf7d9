#pragma once

#include <vector>

#include "weft/optim/optimizer.h"

namespace weft::optim {

/// The scalars that steer a step: its number, rate, clipping and loss scale. They live and change
/// on the device, so the host takes no decision between steps.
class StepControl {
 public:
  /// `like` gives the dtype and the device.
  StepControl(const Options& options, const Tensor& like);

  const Device& device() const { return status_.device(); }
  bool is_mixed_precision() const { return is_mixed_; }

  Tensor loss() const { return field(Field::loss); }
  void clear_loss();
  /// Adds to the reported loss, and returns the seed of the loss's backward pass.
  Tensor add_loss(const Tensor& loss, const Operand& weight);
  /// Decides this step from the gradients, and advances the counts and the loss scale.
  StepValues advance(const std::vector<Block>& blocks);

  void set_learning_rate(double rate);
  int64_t steps() const { return is_new_ ? 0 : steps_.item<int64_t>(); }
  std::vector<nn::NamedTensor> state() const;
  /// Call it once state() has been overwritten.
  void adopt_state();

  /// What `decode` reads, once it is on the host.
  const Tensor& status() const { return status_; }
  static StepReport decode(const Tensor& status);

 private:
  // The first four are in the order of StepValues::packed.
  enum class Field { rate, factor, updates, enabled, loss, norm, scale, good_steps, count };

  Tensor field(Field which) const;
  void measure_gradients(const std::vector<Block>& blocks);
  void choose_factor();
  void adjust_scale();

  double clip_norm_;
  int64_t growth_interval_;
  bool is_mixed_;
  bool is_new_ = true;  // so its count of steps needs no wait for the device
  Tensor status_;       // (Field::count)
  Tensor steps_;        // (1) i32
  Tensor rates_;        // (steps of the schedule, 1)
};

}  // namespace weft::optim
