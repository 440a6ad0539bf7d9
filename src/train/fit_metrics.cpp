#include "train/fit_metrics.h"

#include "core/fail.h"
#include "train/fit_data.h"
#include "weft/ops/creation.h"
#include "weft/ops/elementwise.h"
#include "weft/ops/in_place.h"
#include "weft/ops/layout.h"
#include "weft/ops/reduce.h"
#include "weft/train/fitter.h"

namespace weft {
namespace fitting {
namespace {

bool are_class_scores(const Tensor& outputs, const Tensor& targets) {
  if (outputs.rank() == 0 || !is_integer(targets.dtype())) return false;
  Shape expected = targets.shape();
  expected.push_back(outputs.size(-1));
  return outputs.shape() == expected && outputs.size(-1) > 1;
}

Device device_of(const Network& network, const Tensor& inputs) {
  const std::vector<Tensor> parameters = network.module->parameters();
  return (parameters.empty() ? inputs : parameters.front()).device();
}

}  // namespace

ModeScope::ModeScope(nn::Module& root) { remember(root); }

void ModeScope::remember(nn::Module& module) {
  modes_.emplace_back(&module, module.is_training());
  for (const nn::NamedModule& child : module.children()) remember(*child.module);
}

ModeScope::~ModeScope() {
  for (const auto& [module, training] : modes_) module->train(training);
}

Tally::Tally(Network network, nn::Loss loss, Accuracy accuracy, const Device& device)
    : network_(std::move(network)),
      loss_(std::move(loss)),
      accuracy_(accuracy),
      weighted_loss_(zeros({}, device.is_cpu() ? DType::f64 : DType::f32, device)),
      examples_(zeros({}, DType::i32, device)),
      hits_(zeros_like(examples_)),
      judged_(zeros_like(examples_)) {
  if (!network_.forward || !loss_) fail<ArgumentError>("fit", "the network or the loss is empty");
}

Accuracy Tally::accuracy_for(const Tensor& outputs, const Tensor& targets) const {
  if (accuracy_ != Accuracy::automatic) return accuracy_;
  if (are_class_scores(outputs, targets)) return Accuracy::classes;
  if (loss_.target<nn::BCELoss>() != nullptr) return Accuracy::probabilities;
  return loss_.target<nn::BCEWithLogitsLoss>() != nullptr ? Accuracy::logits : Accuracy::none;
}

void Tally::count_hits(const Tensor& outputs, const Tensor& targets) {
  const Accuracy accuracy = accuracy_for(outputs, targets);
  if (accuracy == Accuracy::none) return;
  const bool by_class = accuracy == Accuracy::classes;
  if (by_class ? !are_class_scores(outputs, targets) : outputs.shape() != targets.shape()) {
    fail<ShapeError>("fit", "this kind of accuracy does not suit outputs {} and targets {}",
                     describe(outputs), describe(targets));
  }
  if (by_class) {
    hits_ += sum(argmax(outputs, -1) == targets);
    judged_ += sum(targets >= 0);
  } else {
    hits_ += sum((outputs > (accuracy == Accuracy::logits ? 0 : 0.5)) == (targets > 0.5));
    judged_ += targets.numel();
  }
}

Tensor Tally::add(const Examples& batch) {
  const Tensor outputs = network_.forward(batch.inputs);
  Tensor loss = loss_(outputs, batch.targets);
  if (!loss.defined() || loss.numel() != 1) {
    fail<ShapeError>("fit", "the loss must give one element, not {}", describe(loss));
  }
  const NoGrad no_grad;
  count_hits(outputs, batch.targets);
  const int64_t size = batch.inputs.size(0);
  weighted_loss_ += cast(reshape(loss, {}), weighted_loss_.dtype()) * size;
  examples_ += size;
  return loss;
}

Tensor Tally::take() {
  Tensor sums = stack({weighted_loss_, examples_, hits_, judged_});
  for (const Tensor& total : {weighted_loss_, examples_, hits_, judged_}) fill(total, 0);
  return sums;
}

Tensor start_measure(const Network& network, const nn::Loss& loss, const Examples& examples,
                     const MeasureOptions& options) {
  const Examples host = on_host("measure", examples);
  const Device device = device_of(network, examples.inputs);
  const ModeScope modes(*network.module);
  network.module->eval();
  const NoGrad no_grad;
  Tally tally(network, loss, options.accuracy, device);
  const std::vector<int64_t> order = all_rows(host.inputs.size(0));
  for (const auto rows : batches_of(order, options.batch_size)) {
    tally.add(take_rows(host, rows, device));
  }
  return tally.take();
}

}  // namespace fitting

using namespace fitting;

FitMetrics PendingMetrics::result() {
  const std::vector<double> sums = sums_.result().to_vector<double>();
  FitMetrics metrics{.loss = sums[0] / sums[1]};
  if (sums[3] > 0) metrics.accuracy = sums[2] / sums[3];
  return metrics;
}

FitMetrics measure(const Network& network, const nn::Loss& loss, const Examples& examples,
                   const MeasureOptions& options) {
  return PendingMetrics(start_measure(network, loss, examples, options)).result();
}

Tensor predict(const Network& network, const Tensor& inputs, int64_t batch_size) {
  const Tensor host = on_host("predict", "inputs", inputs);
  const Device device = device_of(network, inputs);
  const ModeScope modes(*network.module);
  network.module->eval();
  const NoGrad no_grad;
  std::vector<Tensor> outputs;
  const std::vector<int64_t> order = all_rows(host.size(0));
  for (const auto rows : batches_of(order, batch_size)) {
    outputs.push_back(network.forward(to(take_rows(host, rows), device)));
  }
  return concat(outputs);
}

}  // namespace weft
