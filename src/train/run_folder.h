// The files of a run.
#pragma once

#include <filesystem>
#include <functional>
#include <future>
#include <optional>
#include <string>
#include <vector>

#include "io/json.h"
#include "io/platform.h"
#include "weft/train/run.h"

namespace weft::train {

/// True for a broken link too.
bool is_there(const std::filesystem::path& path);
void make_folder(const std::filesystem::path& path);

/// An object that names its format and this version of it, and a file that must be one.
Json versioned(const char* format);
Json read_versioned(const std::filesystem::path& path, const char* format);

/// What run.json holds besides the outcome.
struct RunRecord {
  TrainConfig config;
  std::string data_digest;
  std::string device;
  int64_t parameters = 0, vocab_size = 0, train_tokens = 0, val_tokens = 0;
};

/// What a checkpoint knows of its run.
struct Progress {
  RunSummary summary;
  int64_t evaluations_since_best = 0;
};

/// JSON Lines of rows that each have a "step", in order.
class StepLog {
 public:
  /// Keeps the rows up to `step`, and returns them. Those after it will be written again.
  std::vector<Json> open(const std::filesystem::path& path, int64_t step);
  void append(const Json& row);
  void sync() { file_.sync(); }

 private:
  platform::File file_;
};

Json to_json(const StepMetrics& metrics);
StepMetrics metrics_from_json(const Json& row);
Json to_json(const RunSummary& summary);

class RunFolder {
 public:
  explicit RunFolder(std::filesystem::path path) : path_(std::move(path)) {}

  std::filesystem::path last() const { return path_ / "last"; }
  std::filesystem::path best() const { return path_ / "best"; }
  std::filesystem::path metrics() const { return path_ / "metrics.jsonl"; }
  std::filesystem::path samples() const { return path_ / "samples.jsonl"; }
  std::filesystem::path report() const { return path_ / "report.html"; }

  /// Throws ArgumentError if starting a run here would overwrite anything.
  void check_unused() const;
  /// These two keep other processes out for as long as this object lives.
  void create();
  RunRecord reopen();

  bool has_record() const { return is_there(record()); }
  void write_record(const RunRecord& record, const RunSummary& summary) const;

  /// "last" with an optimizer, and "best" without. It replaces the old one once the disk has it,
  /// which training does not wait for.
  void save_checkpoint(const std::function<void(const std::filesystem::path&)>& save_model,
                       const Progress& progress, const optim::Optimizer* optimizer);
  /// These two throw that checkpoint's IoError, if it has one. The first does not wait for it.
  void check_checkpoint();
  void finish_checkpoint();
  bool has_last() const;
  /// From "last", whose weights the optimizer's model already has.
  Progress restore(optim::Optimizer& optimizer) const;

 private:
  std::filesystem::path record() const { return path_ / "run.json"; }
  void lock();

  std::filesystem::path path_;
  platform::File lock_;
  std::future<void> commit_;  // after the lock, which must outlive it
};

}  // namespace weft::train
