#include "weft/optim/optimizer.h"

#include "core/fail.h"
#include "core/storage.h"
#include "nn/restore.h"
#include "optim/flat_parameters.h"
#include "optim/step_control.h"
#include "weft/autograd.h"
#include "weft/ops/in_place.h"
#include "weft/ops/precision.h"

namespace weft::optim {

struct Optimizer::Impl {
  Impl(const std::vector<nn::NamedTensor>& parameters, const Options& options,
       const MomentNames& moments)
      : control(options, parameters.front().tensor),
        flat(parameters, [&](const nn::NamedTensor& parameter) {
          const bool is_matrix = parameter.tensor.rank() >= 2;
          const bool decays = options.decays ? options.decays(parameter) : is_matrix;
          return BlockKind{
              .moment_names = moments ? moments(parameter) : std::vector<std::string>(),
              .weight_decay = decays ? options.weight_decay : 0,
              .has_half_copy = is_matrix && control.is_mixed_precision()};
        }) {}

  StepControl control;  // first: it checks the options before any parameter moves
  FlatParameters flat;
};

StepReport PendingReport::result() { return StepControl::decode(values_.result()); }

Optimizer::Optimizer(const Parameters& parameters, const Options& options,
                     const MomentNames& moments)
    : impl_(std::make_unique<Impl>(trainable(parameters), options, moments)) {}

Optimizer::~Optimizer() = default;

void Optimizer::zero_grad() {
  for (const Block& block : impl_->flat.blocks()) fill(block.gradients, 0);
  impl_->control.clear_loss();
}

void Optimizer::backward(const Tensor& loss, const Operand& weight) {
  weft::backward(loss, {.seed = impl_->control.add_loss(loss, weight)});
}

void Optimizer::step() {
  impl_->flat.check_attached();
  const NoGrad no_grad;
  const MixedPrecision full_precision(false);
  const StepValues values = impl_->control.advance(impl_->flat.blocks());
  for (const Block& block : impl_->flat.blocks()) {
    update(block, values);
    storage_of(block.parameters).mark_changed();
    if (block.half_copy.defined() && !writes_half_copy(block)) {
      assign(block.half_copy, block.parameters);
    }
  }
}

void Optimizer::minimize(const std::function<Tensor()>& loss) {
  const MixedPrecision precision(is_mixed_precision());
  zero_grad();
  backward(loss());
  step();
}

PendingReport Optimizer::report() const { return PendingReport(impl_->control.status()); }
int64_t Optimizer::steps() const { return impl_->control.steps(); }
void Optimizer::set_learning_rate(double rate) { impl_->control.set_learning_rate(rate); }
const Device& Optimizer::device() const { return impl_->control.device(); }
bool Optimizer::is_mixed_precision() const { return impl_->control.is_mixed_precision(); }
const std::vector<Block>& Optimizer::blocks() const { return impl_->flat.blocks(); }
Tensor Optimizer::loss() const { return impl_->control.loss(); }

std::vector<nn::NamedTensor> Optimizer::state() const {
  std::vector<nn::NamedTensor> tensors = impl_->control.state();
  for (const Block& block : impl_->flat.blocks()) {
    for (const Block::Member& member : block.members) {
      for (size_t i = 0; i < block.moments.size(); ++i) {
        tensors.push_back({message("{}.{}", member.parameter.name, block.moment_names[i]),
                           member.view_of(block.moments[i])});
      }
    }
  }
  return tensors;
}

void Optimizer::load_state(const std::vector<nn::NamedTensor>& saved) {
  nn::restore("optimizer", state(), saved);
  impl_->control.adopt_state();
  refresh_half_copies();
}

void Optimizer::refresh_half_copies() {
  for (const Block& block : impl_->flat.blocks()) {
    if (block.half_copy.defined()) assign(block.half_copy, block.parameters);
  }
}

}  // namespace weft::optim
