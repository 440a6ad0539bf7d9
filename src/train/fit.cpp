#include "weft/train/fit.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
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

void check_options(const FitOptions& options, int64_t count) {
  if (options.epochs < 0) fail<ArgumentError>("fit", "epochs is negative: {}", options.epochs);
  if (options.drop_last && options.batch_size > count) {
    fail<ArgumentError>("fit", "drop_last leaves no batch of {} among {} examples",
                        options.batch_size, count);
  }
  if (std::ranges::any_of(options.callbacks, std::logical_not())) {
    fail<ArgumentError>("fit", "a callback is empty");
  }
}

// Ops check labels and ids on the host, which a replay passes by. So the extreme ones go through
// the network first, and bad data is refused before any weight changes.
void check_examples(const Network& network, const nn::Loss& loss, const Examples& examples,
                    Accuracy accuracy) {
  const Examples extremes = take_rows(examples, extreme_rows(examples), Device::cpu());
  measure(network, loss, extremes, {.accuracy = accuracy});
}

// std::shuffle differs between standard libraries, and the engine does not.
void shuffle_rows(std::vector<int64_t>& rows, std::mt19937_64& engine) {
  for (size_t left = rows.size(); left > 1; --left)
    std::swap(rows[left - 1], rows[engine() % left]);
}

/// Optimizer steps, each batch size with its own buffers and its own capture.
class Stepper {
 public:
  Stepper(optim::Optimizer& optimizer, Tally& tally) : optimizer_(optimizer), tally_(tally) {}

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
  Tally& tally_;
  std::map<size_t, Step> steps_;
};

/// Every callback hears of the epoch, even after one has asked to stop.
FitEnd consult(const std::vector<FitCallback>& callbacks, const FitHistory& history) {
  FitEnd end = FitEnd::completed;
  for (const FitCallback& callback : callbacks) {
    if (callback(history) == FitAction::stop) end = FitEnd::stopped;
  }
  const FitEpoch& epoch = history.epochs.back();
  if (std::isfinite(epoch.training.loss)) return end;
  warn("fit stops: the training loss of epoch {} is {}", epoch.number, epoch.training.loss);
  return FitEnd::diverged;
}

std::string describe_metrics(const FitMetrics& metrics) {
  const std::string loss = message("loss {:.4g}", metrics.loss);
  return metrics.accuracy ? message("{}, accuracy {:.2f}%", loss, 100 * *metrics.accuracy) : loss;
}

}  // namespace

FitHistory fit(const Network& network, optim::Optimizer& optimizer, const nn::Loss& loss,
               const Examples& examples, const FitOptions& options) {
  const auto [training, validation] = split_examples(examples, options);
  check_options(options, training.inputs.size(0));
  std::vector<int64_t> order = all_rows(training.inputs.size(0));
  auto batches = batches_of(order, options.batch_size);  // they follow `order` as it is shuffled
  if (options.drop_last && std::ssize(batches.back()) < options.batch_size) batches.pop_back();
  check_examples(network, loss, training, options.accuracy);
  if (validation) check_examples(network, loss, *validation, options.accuracy);

  const ModeScope modes(*network.module);
  Tally tally(network, loss, options.accuracy, optimizer.device());
  Stepper stepper(optimizer, tally);
  std::mt19937_64 engine(options.seed);
  FitHistory history;
  while (std::ssize(history.epochs) < options.epochs && history.end == FitEnd::completed) {
    const auto start = std::chrono::steady_clock::now();
    network.module->train();
    if (options.shuffle) shuffle_rows(order, engine);
    for (const auto rows : batches) stepper.run(training, rows);

    FitEpoch epoch{.number = std::ssize(history.epochs) + 1,
                   .training = tally.take(),
                   .learning_rate = optimizer.report().result().learning_rate};
    if (validation) {
      epoch.validation =
          measure(network, loss, *validation, {options.batch_size, options.accuracy});
    }
    epoch.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    history.epochs.push_back(epoch);
    history.end = consult(options.callbacks, history);
  }
  return history;
}

FitCallback stop_early(int64_t patience, double margin) {
  if (patience < 1 || margin < 0 || std::isnan(margin)) {
    fail<ArgumentError>("stop_early", "patience {} must be positive, and margin {} not negative",
                        patience, margin);
  }
  return [=](const FitHistory& history) {
    double best = std::numeric_limits<double>::infinity();
    int64_t waited = 0;
    for (const FitEpoch& epoch : history.epochs) {
      const double loss = epoch.validation.value_or(epoch.training).loss;
      waited = loss < best - margin ? 0 : waited + 1;
      if (waited == 0) best = loss;
    }
    return waited >= patience ? FitAction::stop : FitAction::proceed;
  };
}

std::string to_string(const FitEpoch& epoch) {
  std::string text = message("epoch {}: {}", epoch.number, describe_metrics(epoch.training));
  if (epoch.validation) text += "; validation " + describe_metrics(*epoch.validation);
  return message("{} ({:.1f} s)", text, epoch.seconds);
}

}  // namespace weft
