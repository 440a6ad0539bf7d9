#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "weft/nn/module.h"
#include "weft/optim/schedule.h"

namespace weft::optim {

/// What to train: leaves of one dtype (f32, or f64 on the CPU) on one device. One that is listed
/// twice counts once, and one that is frozen when the optimizer is made is left out.
struct Parameters {
  Parameters(const nn::Module& module) : list(module.named_parameters()) {}
  Parameters(std::vector<nn::NamedTensor> named) : list(std::move(named)) {}
  /// Named "0", "1" and so on.
  Parameters(const std::vector<Tensor>& tensors);

  std::vector<nn::NamedTensor> list;
};

using ParameterFilter = std::function<bool(const nn::NamedTensor& parameter)>;

/// The scale halves after a step whose gradients overflow, and doubles after a run of good ones.
/// It stays between 2^-14 and 2^24.
struct LossScaling {
  double initial = 65536;
  int64_t growth_interval = 2000;
};

/// What all optimizers share.
struct Options {
  Schedule learning_rate = 1e-3;
  double weight_decay = 0;
  /// Which parameters decay. Default: those with two axes or more, so not gains and biases.
  ParameterFilter decays;
  /// Gradients are scaled down to this joint L2 norm if they pass it; 0 for no limit.
  double clip_norm = 0;
  /// Keeps f16 copies of the matrices, and scales the loss. A GPU without f16 trains in f32.
  bool mixed_precision = false;
  LossScaling loss_scaling;
};

/// What the last step did.
struct StepReport {
  double loss = 0;  ///< the weighted sum of what `backward` was given
  double learning_rate = 0;
  double gradient_norm = 0;  ///< unscaled, and before clipping
  double loss_scale = 1;     ///< for the next step
  bool skipped = false;      ///< the norm was not finite, so no weight or moment changed
};

/// A StepReport on its way to the host. Later steps do not disturb it.
class PendingReport {
 public:
  bool ready() const { return values_.ready(); }
  /// Waits if need be.
  StepReport result();

 private:
  friend class Optimizer;
  explicit PendingReport(const Tensor& values) : values_(values) {}

  Readback values_;
};

/// Parameters that are updated alike, side by side in flat buffers (n), with zeros between them.
struct Block {
  struct Member {
    nn::NamedTensor parameter;
    int64_t offset = 0;

    /// This parameter's part of one of the block's buffers, in its shape.
    Tensor view_of(const Tensor& buffer) const;
  };

  std::vector<Member> members;
  Tensor parameters, gradients;
  std::vector<std::string> moment_names;
  std::vector<Tensor> moments;  ///< they start at zero
  Tensor half_copy;             ///< only for matrices under mixed precision
  double weight_decay = 0;
};

/// The numbers that change from step to step. They are on the device, so a step can be replayed.
struct StepValues {
  Tensor packed;  ///< (4): the scalars below, in order
  Tensor learning_rate;
  Tensor gradient_factor;  ///< unscales and clips: multiply the gradients by it
  Tensor updates;          ///< how many steps were not skipped, this one included
  Tensor enabled;          ///< 0 if this step is skipped, else 1

  /// destination = value, unless this step is skipped.
  void commit(const Tensor& destination, const Tensor& value) const;
};

/// The base of optimizers: memory, clipping, loss scaling, the schedule and saved state.
///
/// Making one moves the parameters and their gradients into flat buffers, and every handle follows.
/// Do so after the model is on its device, and before any step is captured. zero_grad, backward,
/// step and minimize neither upload, read nor wait, so a Replay can capture them.
class Optimizer {
 public:
  Optimizer(const Optimizer&) = delete;
  Optimizer& operator=(const Optimizer&) = delete;
  /// The parameters keep their values, and lose their gradients and f16 copies.
  virtual ~Optimizer();

  /// Clears the gradients, and the loss that is reported.
  void zero_grad();
  /// Adds the gradient of weight · loss, times the loss scale. Both have one element. To accumulate
  /// micro-batches, call it for each with its share of the batch.
  void backward(const Tensor& loss, const Operand& weight = 1);
  /// Unscales, clips and updates, or skips the update if the gradients' norm is not finite. The
  /// schedule advances either way.
  void step();
  /// A whole step: zero_grad, `loss` under MixedPrecision(is_mixed_precision()), backward and step.
  void minimize(const std::function<Tensor()>& loss);

  /// Starts to read what the last step did. Call it outside a captured step.
  PendingReport report() const;
  /// The steps so far, skipped ones included. Waits for the device.
  int64_t steps() const;
  /// Replaces the schedule by a constant, for captured steps too. It is not part of the state.
  void set_learning_rate(double rate);

  const Device& device() const;
  bool is_mixed_precision() const;
  /// The flat buffers, and the scalar that `backward` adds the loss to. Summing that and the
  /// gradients over several processes before step() makes them train as one.
  const std::vector<Block>& blocks() const;
  Tensor loss() const;

  /// Views of all that a resumed run needs besides the weights: "PARAMETER.MOMENT" in the
  /// parameter's shape, and "steps", "updates", "loss_scale" and "good_steps".
  std::vector<nn::NamedTensor> state() const;
  /// Copies a state from any device. A missing, extra or misshapen tensor throws FormatError and
  /// changes nothing. Also calls refresh_half_copies, so restore the weights first.
  void load_state(const std::vector<nn::NamedTensor>& saved);
  /// Under mixed precision, call it after changing weights by any means but step or nn::load.
  void refresh_half_copies();

 protected:
  /// The names of the tensors that a rule keeps for a parameter, each of its shape.
  using MomentNames = std::function<std::vector<std::string>(const nn::NamedTensor& parameter)>;

  Optimizer(const Parameters& parameters, const Options& options, const MomentNames& moments);

  /// The rule: changes a block's parameters and moments in place, unless the step is skipped. It
  /// runs under NoGrad, and must not read values on the host.
  virtual void update(const Block& block, const StepValues& values) = 0;
  /// Whether `update` writes this block's half_copy itself. If not, `step` does.
  virtual bool writes_half_copy(const Block& /*block*/) const { return false; }

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace weft::optim
