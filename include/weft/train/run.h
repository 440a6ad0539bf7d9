#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weft/error.h"
#include "weft/io/hub.h"
#include "weft/train/config.h"
#include "weft/train/trainer.h"

namespace weft {

/// A loss was not finite. The run's checkpoints are from before that.
class DivergenceError : public Error {
 public:
  using Error::Error;
};

struct RunOptions {
  Device device = Device::cpu();
  uint64_t max_memory = 0;  ///< as in TrainerOptions
  /// Continues the run in the config's folder. Empty settings then take that run's values.
  bool resume = false;
  /// Pauses when the run reaches this step. It has no effect on a run that is already there.
  std::optional<int64_t> stop_after;
  std::function<void(const DownloadProgress&)> on_download;
  /// They all make the run, step and pause together. Rank 0 alone writes files and samples.
  Communicator ranks;
};

enum class RunStatus { running, finished, stopped_early, paused, diverged };

std::string_view to_string(RunStatus status);

/// Text that the model wrote at an evaluation.
struct TrainingSample {
  int64_t step = 0;
  std::string text;
};

struct RunSummary {
  RunStatus status = RunStatus::running;
  int64_t steps = 0;                 ///< finished so far
  std::optional<double> train_loss;  ///< of the last step
  std::optional<double> val_loss;    ///< of the last evaluation
  std::optional<double> best_val_loss;
  std::optional<int64_t> best_step;        ///< that of the checkpoint "best"
  std::optional<double> initial_val_loss;  ///< before fine-tuning
  /// Without the first step, evaluations, samples and saves.
  double tokens_per_second = 0;
  int ranks = 1;
  /// The mean over the same steps.
  Communication communication;

  /// What `weft train --json` prints.
  std::string to_json() const;
};

/// A whole training run, kept in a folder: it reads the corpus, trains, evaluates, writes samples,
/// and saves checkpoints from which it resumes exactly.
class TrainingRun {
 public:
  /// Prepares the corpus and the model, and logs what it chose. Throws InputError, also if the
  /// folder holds another run or is in use.
  explicit TrainingRun(const TrainConfig& config, const RunOptions& options = {});
  TrainingRun(TrainingRun&&) noexcept;
  TrainingRun& operator=(TrainingRun&&) noexcept;
  /// Saves nothing.
  ~TrainingRun();

  bool done() const { return summary().status != RunStatus::running; }
  /// Starts one update, and waits for it only if an evaluation or a save is then due. The last one
  /// writes the report. Throws DivergenceError, or ArgumentError once done().
  void step();
  /// Saves the run as it stands and ends it, unless it is done().
  void pause();

  /// With every choice filled in.
  const TrainConfig& config() const;
  const RunSummary& summary() const;
  /// From the first step. It runs a few steps behind step().
  const std::vector<StepMetrics>& history() const;
  const std::vector<TrainingSample>& samples() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace weft
