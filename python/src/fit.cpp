// The training loop for small networks, over a module that is written in Python.
#include "weft/train/fit.h"

#include "binding.h"

namespace weft::python {
namespace {

/// Stands for a Python module, and tells it which mode the loop wants.
class ForeignNetwork : public nn::Module {
 public:
  using Forward = std::function<Tensor(const Tensor& inputs, bool training)>;

  ForeignNetwork(const Device& device, Forward forward)
      : marker_(Tensor::empty({0}, DType::f32, device)), forward_(std::move(forward)) {
    add_parameter("marker", marker_);
  }

  Network network() {
    return {*this, [this](const Tensor& inputs) { return forward_(inputs, is_training()); }};
  }

 private:
  Tensor marker_;  // the loop works on the device of the parameters
  Forward forward_;
};

using TensorPair = std::pair<Tensor, Tensor>;
using Score = std::pair<double, std::optional<double>>;
using EpochCallback = std::function<bool(Score training, std::optional<Score> validation,
                                         double learning_rate, double seconds)>;

Score score_of(const FitMetrics& metrics) { return {metrics.loss, metrics.accuracy}; }

void fit_foreign(ForeignNetwork& module, optim::Optimizer& optimizer, const nn::Loss& loss,
                 const TensorPair& examples, const std::optional<TensorPair>& validation,
                 double validation_split, int64_t epochs, int64_t batch_size, bool shuffle,
                 uint64_t seed, bool drop_last, const EpochCallback& proceeds) {
  FitOptions options = {epochs, batch_size, shuffle, seed, drop_last, validation_split};
  if (validation) options.validation = Examples{validation->first, validation->second};
  options.callbacks.emplace_back([&](const FitHistory& history) {
    const FitEpoch& epoch = history.epochs.back();
    std::optional<Score> held_out;
    if (epoch.validation) held_out = score_of(*epoch.validation);
    return proceeds(score_of(epoch.training), held_out, epoch.learning_rate, epoch.seconds)
               ? FitAction::proceed
               : FitAction::stop;
  });
  fit(module.network(), optimizer, loss, {examples.first, examples.second}, options);
}

const Family fit_family("train", [](nb::module_& module) {
  nb::class_<ForeignNetwork>(module, "Network")
      .def(nb::init<const Device&, ForeignNetwork::Forward>(), "device"_a, "forward"_a)
      .def("fit", fit_foreign, "optimizer"_a, "loss"_a, "examples"_a, "validation"_a.none(),
           "validation_split"_a, "epochs"_a, "batch_size"_a, "shuffle"_a, "seed"_a, "drop_last"_a,
           "proceeds"_a, no_gil);
});

}  // namespace
}  // namespace weft::python
