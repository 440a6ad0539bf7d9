#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weft/train/run.h"

namespace weft {

/// A setting of TrainConfig or of an architecture, and the values to try.
struct Sweep {
  /// From "KEY=A,B". Throws ArgumentError.
  static Sweep parse(std::string_view text);

  std::string key;
  std::vector<std::string> values;
};

struct ComparisonConfig {
  static constexpr int64_t max_runs = 10'000;

  /// What all runs share. `out` is the comparison's folder, and `seed` the first seed. An
  /// architecture takes those of the `model` settings that it has.
  TrainConfig train;
  std::vector<std::string> architectures;
  int64_t seeds = 3;
  std::vector<Sweep> sweeps;  ///< every combination is tried
};

struct Spread {
  double mean = 0;
  std::optional<double> deviation;  ///< the sample's standard deviation, from two values on
};

struct ComparedRun {
  enum class Status { waiting, unfinished, finished, diverged, failed };
  struct Evaluation {
    int64_t step = 0;
    double loss = 0;
  };

  uint64_t seed = 0;
  std::string folder;  ///< inside the comparison's
  Status status = Status::waiting;
  std::string problem;  ///< why it diverged or failed
  std::string device;
  int64_t steps = 0;
  std::vector<Evaluation> evaluations;
  double tokens_per_second = 0;  ///< as in RunSummary; 0 if no step was timed
  uint64_t peak_bytes = 0;       ///< of the device's buffers
};

/// The enumerator's name.
std::string_view to_string(ComparedRun::Status status);

/// One architecture with one value of each sweep. Its figures are over its finished runs, and are
/// empty without any.
struct ComparedVariant {
  struct CurvePoint {
    int64_t step = 0;
    Spread loss;
  };

  int64_t finished_runs() const;
  std::optional<Spread> best_val_loss() const;
  std::optional<Spread> val_loss() const;  ///< of the last evaluation
  std::optional<Spread> tokens_per_second() const;
  std::optional<Spread> peak_bytes() const;
  /// The validation loss, up to the last step that all of them reached.
  std::vector<CurvePoint> curve() const;

  std::string name;    ///< such as "ddl-cc" or "ddl-cc lr=0.01"
  TrainConfig config;  ///< with every choice filled in but the seed, the folder and the micro-batch
  int64_t parameters = 0;
  std::vector<ComparedRun> runs;
};

/// Trains each variant at each seed, one after another. Runs of one seed see the same batches.
///
/// It continues what its folder holds: finished and diverged runs are kept, unfinished and failed
/// ones go on from their last checkpoint, and new variants and seeds are added.
class Comparison {
 public:
  /// Reads the data and builds every variant once. Throws InputError before it changes anything,
  /// also if the folder is in use, or holds a comparison of other settings or data.
  /// `options.stop_after` pauses each run, and `options.resume` has no effect.
  explicit Comparison(const ComparisonConfig& config, const RunOptions& options = {});
  Comparison(Comparison&&) noexcept;
  Comparison& operator=(Comparison&&) noexcept;
  ~Comparison();

  bool done() const;
  /// Opens the next run, takes one step of it, or closes it and writes the results. A run that
  /// diverges or fails is recorded, with a warning. Throws ArgumentError once done().
  void step();
  /// Saves the open run, if any, and ends the comparison.
  void pause();

  /// The open run. It is null for at least one step() between any two.
  const TrainingRun* current() const;
  /// All that the folder holds, with what earlier configs asked for.
  const std::vector<ComparedVariant>& variants() const;
  /// How many of the runs that this config asks for have a status.
  int64_t count(ComparedRun::Status status) const;
  /// The contents of compare.json, on one line.
  std::string to_json() const;
  /// The HTML page.
  std::filesystem::path report() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace weft
