#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "train/digit_images.h"
#include "train/step_queue.h"
#include "weft/nn.h"
#include "weft/ops/elementwise.h"
#include "weft/ops/layout.h"
#include "weft/ops/reduce.h"
#include "weft/optim/rules.h"
#include "weft/random.h"
#include "weft/train/digits.h"
#include "weft/train/fitter.h"
#include "weft/train/run.h"

namespace weft {

using namespace train;

namespace {

constexpr int64_t least_digits = 20, most_digits_held_out = 1000;
constexpr int64_t digit_steps_between_evaluations = 50;
constexpr double most_digit_epochs = 1e6;

std::unique_ptr<nn::Sequential> digit_network(const DigitOptions& options, const Device& device) {
  using namespace nn;
  const GeneratorScope seeded{Generator(options.seed)};
  auto net = std::make_unique<Sequential>();
  net->add([](const Tensor& pixels) { return unsqueeze(cast(pixels, DType::f32), 1) / 255; });
  if (options.network == DigitNetwork::mlp) {
    net->add<Flatten>().add<Linear>(digit_side * digit_side, 128).add<ReLU>();
    net->add<Linear>(128, digit_classes);
  } else {
    const Conv2dLayerOptions halving{.stride = 2};
    net->add<Conv2d>(1, 16, 5, halving).add<ReLU>();   // (N, 16, 12, 12)
    net->add<Conv2d>(16, 32, 5, halving).add<ReLU>();  // (N, 32, 4, 4)
    net->add<Flatten>().add<Linear>(32 * 4 * 4, digit_classes);
  }
  net->to(device);
  return net;
}

FitOptions digit_fit_options(int64_t count, const DigitOptions& options) {
  if (count < least_digits) {
    fail<ArgumentError>("digits", "{} examples are too few; it needs {}", count, least_digits);
  }
  if (options.batch_size < 1) {
    fail<ArgumentError>("digits", "the batch must be positive, not {}", options.batch_size);
  }
  const int64_t held = std::min(count / 10, most_digits_held_out);
  return {.batch_size = std::min(options.batch_size, count - held),
          .seed = options.seed,
          .drop_last = true,
          .validation_split = static_cast<double>(held) / static_cast<double>(count)};
}

optim::Schedule digit_rates(double peak, int64_t steps_per_epoch) {
  return optim::cosine({.peak = peak,
                        .floor = peak / 10,
                        .warmup_steps = 10,
                        .total_steps = std::max<int64_t>(3 * steps_per_epoch, 200)});
}

struct PendingDigitStep {
  bool ready() const { return training.ready() && (!held_out || held_out->ready()); }

  DigitStep result() {
    step.loss = training.result().loss;
    if (!std::isfinite(step.loss)) {
      fail<DivergenceError>(
          "digits", "the loss has diverged at step {}; start again with a lower learning rate",
          step.step);
    }
    if (held_out) step.accuracy = held_out->result().accuracy;
    return step;
  }

  DigitStep step;
  PendingMetrics training;
  std::optional<PendingMetrics> held_out;
};

}  // namespace

struct DigitClassifier::State {
  State(const Examples& digits, const Device& device, const DigitOptions& options,
        const FitOptions& fit)
      : network(digit_network(options, device)),
        optimizer(*network, {.learning_rate = digit_rates(options.learning_rate,
                                                          digits.inputs.size(0) / fit.batch_size),
                             .weight_decay = 0.05}),
        fitter(*network, optimizer, nn::CrossEntropyLoss(), digits, fit),
        queue(device, [this](int64_t step) { return start(step); }) {}

  PendingDigitStep start(int64_t step) {
    fitter.step();
    const double epoch = static_cast<double>(step) / static_cast<double>(fitter.steps_per_epoch());
    const bool evaluates = step % digit_steps_between_evaluations == 0 || step == queue.goal();
    return {{step, epoch}, fitter.take_metrics(), evaluates ? fitter.validate() : std::nullopt};
  }

  std::unique_ptr<nn::Sequential> network;
  optim::AdamW optimizer;
  Fitter fitter;
  StepQueue<PendingDigitStep> queue;
};

DigitClassifier::DigitClassifier(const Examples& digits, const Device& device,
                                 const DigitOptions& options)
    : state_(std::make_unique<State>(digits, device, options,
                                     digit_fit_options(digits.inputs.size(0), options))) {
  run_for(1);
}
DigitClassifier::DigitClassifier(DigitClassifier&&) noexcept = default;
DigitClassifier& DigitClassifier::operator=(DigitClassifier&&) noexcept = default;
DigitClassifier::~DigitClassifier() = default;

bool DigitClassifier::done() const { return state_->queue.done(); }
bool DigitClassifier::poll() { return state_->queue.poll(); }
DigitStep DigitClassifier::step() { return state_->queue.take(); }
void DigitClassifier::pause() { state_->queue.pause(); }

void DigitClassifier::run_for(double epochs) {
  if (std::isnan(epochs) || epochs < 0 || epochs > most_digit_epochs) {
    fail<ArgumentError>("digits", "epochs must be from 0 to {}, not {}", most_digit_epochs, epochs);
  }
  const double steps = std::round(epochs * static_cast<double>(state_->fitter.steps_per_epoch()));
  state_->queue.set_goal(state_->queue.taken() + static_cast<int64_t>(steps));
}

Tensor DigitClassifier::predict(const Tensor& image) const {
  if (image.dtype() != DType::u8 || image.shape() != Shape{digit_side, digit_side}) {
    fail<ShapeError>("digits", "an image is u8 (28, 28), not {}", describe(image));
  }
  return softmax(select(weft::predict(*state_->network, unsqueeze(image, 0)), 0, 0));
}

const Examples& DigitClassifier::training() const { return state_->fitter.training(); }
const Examples& DigitClassifier::held_out() const { return *state_->fitter.validation(); }

}  // namespace weft
