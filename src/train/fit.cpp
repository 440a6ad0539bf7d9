#include "weft/train/fit.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>

#include "core/fail.h"
#include "weft/train/fitter.h"

namespace weft {
namespace {

void check_options(const FitOptions& options) {
  if (options.epochs < 0) fail<ArgumentError>("fit", "epochs is negative: {}", options.epochs);
  if (std::ranges::any_of(options.callbacks, std::logical_not())) {
    fail<ArgumentError>("fit", "a callback is empty");
  }
}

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
  check_options(options);
  Fitter fitter(network, optimizer, loss, examples, options);
  FitHistory history;
  while (std::ssize(history.epochs) < options.epochs && history.end == FitEnd::completed) {
    const auto start = std::chrono::steady_clock::now();
    for (int64_t step = 0; step < fitter.steps_per_epoch(); ++step) fitter.step();

    FitEpoch epoch{.number = std::ssize(history.epochs) + 1,
                   .training = fitter.take_metrics().result(),
                   .learning_rate = optimizer.report().result().learning_rate};
    if (auto validation = fitter.validate()) epoch.validation = validation->result();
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
