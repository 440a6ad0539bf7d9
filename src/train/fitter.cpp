#include "weft/train/fitter.h"

#include <cmath>
#include <map>
#include <random>

#include "core/fail.h"
#include "core/storage.h"
#include "train/fit_data.h"
#include "train/fit_metrics.h"
#include "weft/ops/layout.h"
#include "weft/replay.h"

namespace weft {

using namespace fitting;

namespace {

struct Split {
  Examples training;
  std::optional<Examples> validation;
};

Split split_examples(const Examples& examples, const FitOptions& options) {
  const Examples all = on_host("fit", examples);
  const double share = options.validation_split;
  if (share == 0 && options.validation) return {all, on_host("fit", *options.validation)};
  if (share == 0) return {all};
  if (options.validation) fail<ArgumentError>("fit", "give validation or a split, not both");
  const int64_t count = all.inputs.size(0);
  const int64_t held =
      share > 0 && share < 1 ? std::llround(share * static_cast<double>(count)) : 0;
  if (held == 0 || held == count) {
    fail<ArgumentError>("fit", "a validation_split of {} leaves one side of {} examples empty",
                        share, count);
  }
  return {{slice(all.inputs, 0, 0, -held), slice(all.targets, 0, 0, -held)},
          Examples{slice(all.inputs, 0, -held), slice(all.targets, 0, -held)}};
}

// Ops check labels and ids on the host, which a replay passes by. So the extreme ones go through
// the network first, and bad data is refused before any weight changes.
void check_examples(const Network& network, const nn::Loss& loss, const Examples& examples,
                    Accuracy accuracy) {
  const Examples extremes = take_rows(examples, extreme_rows(examples), Device::cpu());
  start_measure(network, loss, extremes, {.accuracy = accuracy});
}

// std::shuffle differs between standard libraries, and the engine does not.
void shuffle_rows(std::vector<int64_t>& rows, std::mt19937_64& engine) {
  for (size_t left = rows.size(); left > 1; --left)
    std::swap(rows[left - 1], rows[engine() % left]);
}

/// Optimizer steps, each batch size with its own buffers and its own capture.
class Stepper {
 public:
  Stepper(optim::Optimizer& optimizer, fitting::Tally& tally)
      : optimizer_(optimizer), tally_(tally) {}

  void run(const Examples& examples, std::span<const int64_t> rows) {
    auto found = steps_.find(rows.size());
    if (found == steps_.end()) {
      const Examples batch = take_rows(examples, rows, optimizer_.device());
      const auto step = [this, batch] { optimizer_.minimize([&] { return tally_.add(batch); }); };
      found = steps_.emplace(rows.size(), Step{batch, Replay(optimizer_.device(), step)}).first;
    } else {
      upload(take_rows(examples.inputs, rows), found->second.batch.inputs);
      upload(take_rows(examples.targets, rows), found->second.batch.targets);
    }
    found->second.replay.run();
  }

 private:
  struct Step {
    Examples batch;
    Replay replay;
  };

  static void upload(const Tensor& host, const Tensor& buffer) {
    buffer.write_bytes({host_pointer(host), byte_size(host.dtype(), host.numel())});
  }

  optim::Optimizer& optimizer_;
  fitting::Tally& tally_;
  std::map<size_t, Step> steps_;
};

}  // namespace

struct Fitter::State {
  State(const Network& trained, optim::Optimizer& optimizer, const nn::Loss& objective,
        const Examples& examples, const FitOptions& settings)
      : network(trained),
        loss(objective),
        options(settings),
        split(split_examples(examples, options)),
        order(all_rows(split.training.inputs.size(0))),
        batches(batches_of(order, options.batch_size)),
        tally(network, loss, options.accuracy, optimizer.device()),
        stepper(optimizer, tally),
        engine(options.seed) {
    if (options.drop_last && std::ssize(batches.back()) < options.batch_size) batches.pop_back();
    if (batches.empty()) {
      fail<ArgumentError>("fit", "drop_last leaves no batch of {} among {} examples",
                          options.batch_size, order.size());
    }
    check_examples(network, loss, split.training, options.accuracy);
    if (split.validation) check_examples(network, loss, *split.validation, options.accuracy);
  }

  Network network;
  nn::Loss loss;
  FitOptions options;
  Split split;
  std::vector<int64_t> order;
  std::vector<std::span<const int64_t>> batches;  // they follow `order` as it is shuffled
  size_t next_batch = 0;
  fitting::Tally tally;
  Stepper stepper;
  std::mt19937_64 engine;
};

Fitter::Fitter(const Network& network, optim::Optimizer& optimizer, const nn::Loss& loss,
               const Examples& examples, const FitOptions& options)
    : state_(std::make_unique<State>(network, optimizer, loss, examples, options)) {}
Fitter::Fitter(Fitter&&) noexcept = default;
Fitter& Fitter::operator=(Fitter&&) noexcept = default;
Fitter::~Fitter() = default;

void Fitter::step() {
  State& state = *state_;
  if (state.next_batch == 0 && state.options.shuffle) shuffle_rows(state.order, state.engine);
  const ModeScope modes(*state.network.module);
  state.network.module->train();
  state.stepper.run(state.split.training, state.batches[state.next_batch]);
  state.next_batch = (state.next_batch + 1) % state.batches.size();
}

PendingMetrics Fitter::take_metrics() { return PendingMetrics(state_->tally.take()); }

std::optional<PendingMetrics> Fitter::validate() const {
  const State& state = *state_;
  if (!validation()) return std::nullopt;
  return PendingMetrics(start_measure(state.network, state.loss, *validation(),
                                      {state.options.batch_size, state.options.accuracy}));
}

int64_t Fitter::steps_per_epoch() const { return std::ssize(state_->batches); }
const Examples& Fitter::training() const { return state_->split.training; }
const std::optional<Examples>& Fitter::validation() const { return state_->split.validation; }

}  // namespace weft
