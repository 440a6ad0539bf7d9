#include <algorithm>

#include "core/fail.h"
#include "train/compare/folder.h"
#include "train/compare/variants.h"
#include "train/defaults.h"
#include "train/plan.h"
#include "weft/train/compare.h"

namespace weft {

using namespace train;

namespace {

using Status = ComparedRun::Status;

ComparisonConfig with_defaults(ComparisonConfig config, const Device& device) {
  config.train.fill_from({.seed = 0, .sample_tokens = 0});
  config.train.validate();
  choose_precision(config.train, device);
  return config;
}

/// Prepares a run as far as its model, which finds every setting that is not valid.
RunRecord rehearse(const Variant& variant, const ComparisonFolder& folder, RunOptions options) {
  RunFolder unused(folder.path() / ".rehearsal");
  options.resume = false;
  return make_plan(variant.config, options, unused).record;
}

TrainConfig without_run(TrainConfig config) {
  config.out.reset();
  config.seed.reset();
  return config;
}

/// Over the steps of this sitting and of those before it.
double combined_speed(const ComparedRun& earlier, const RunSummary& summary) {
  const double before = earlier.tokens_per_second, now = summary.tokens_per_second;
  if (before == 0 || now == 0 || summary.steps <= earlier.steps) return now > 0 ? now : before;
  const double share = static_cast<double>(earlier.steps) / static_cast<double>(summary.steps);
  return 1 / (share / before + (1 - share) / now);
}

}  // namespace

class Comparison::State {
 public:
  State(const ComparisonConfig& config, const RunOptions& options)
      : folder(config.train.out.value_or("")), options_(options), variants_(list_variants(config)) {
    if (options.ranks.size() > 1) fail<UnsupportedError>("compare", "it runs on one rank");
    // A setting may be meant for an architecture that the folder already holds.
    if (!folder.has_record()) check_model_settings_apply(config);
    const ComparisonRecord wanted = wanted_record(config);
    record = folder.open(wanted);
    // Seed by seed, so that a comparison that is cut short has every variant.
    for (int64_t i = 0; i < config.seeds; ++i) {
      for (const Variant& variant : variants_) {
        auto& runs = std::ranges::find(record.variants, variant.name, &ComparedVariant::name)->runs;
        const uint64_t seed = *config.train.seed + i;
        jobs.push_back({&variant, &*std::ranges::find(runs, seed, &ComparedRun::seed)});
      }
    }
    skip_concluded();
    folder.write(record);
  }

  bool done() const { return next_ == jobs.size(); }

  void step() {
    if (!run) return open_run();
    if (run->done()) {
      return close_run(run->summary().status == RunStatus::paused ? Status::unfinished
                                                                  : Status::finished);
    }
    attempt([&] { run->step(); });
  }

  void pause() {
    if (run) attempt([&] { run->pause(); });
    if (run) step();
    next_ = jobs.size();
  }

  struct Job {
    const Variant* variant;
    ComparedRun* result;
  };

  ComparisonFolder folder;
  ComparisonRecord record;
  std::vector<Job> jobs;
  std::optional<TrainingRun> run;

 private:
  ComparisonRecord wanted_record(const ComparisonConfig& config) const {
    ComparisonRecord wanted{.settings = without_run(config.train),
                            .device_kind = std::string(to_string(options_.device.info().kind))};
    wanted.settings.arch.reset();
    for (const Variant& variant : variants_) {
      const RunRecord planned = rehearse(variant, folder, options_);
      wanted.data_digest = planned.data_digest;
      wanted.variants.push_back({variant.name, without_run(planned.config), planned.parameters});
      for (int64_t i = 0; i < config.seeds; ++i) {
        const uint64_t seed = *config.train.seed + i;
        wanted.variants.back().runs.push_back({seed, run_folder_name(variant.name, seed)});
      }
    }
    return wanted;
  }

  void skip_concluded() {
    for (; !done(); ++next_) {
      const Status status = jobs[next_].result->status;
      if (status != Status::finished && status != Status::diverged) return;
    }
  }

  std::string title() const {
    return message("{}, seed {}", jobs[next_].variant->name, jobs[next_].result->seed);
  }

  template <class Work>
  void attempt(const Work& work) {
    try {
      work();
    } catch (const DivergenceError& error) {
      close_run(Status::diverged, error.what());
    } catch (const std::exception& error) {
      close_run(Status::failed, error.what());
    }
  }

  void open_run() {
    ComparedRun& result = *jobs[next_].result;
    log_message(LogLevel::info, message("run {} of {}: {}", next_ + 1, jobs.size(), title()));
    result.status = Status::unfinished;
    result.problem.clear();
    result.device = options_.device.describe();
    folder.write(record);  // first, so that the run's folder is known to be the comparison's

    TrainConfig config = jobs[next_].variant->config;
    config.seed = result.seed;
    config.out = (folder.path() / result.folder).string();
    options_.resume = RunFolder(*config.out).has_record();
    attempt([&] {
      options_.device.synchronize();
      options_.device.release_cached_memory();
      options_.device.reset_peak_memory();
      run.emplace(config, options_);
    });
  }

  void measure(ComparedRun& result) const {
    const RunSummary& summary = run->summary();
    result.tokens_per_second = combined_speed(result, summary);
    result.steps = summary.steps;
    result.peak_bytes = std::max(result.peak_bytes, options_.device.counters().peak_bytes_reserved);
    result.evaluations.clear();
    for (const StepMetrics& row : run->history()) {
      if (row.val_loss) result.evaluations.push_back({row.step, *row.val_loss});
    }
  }

  void close_run(Status status, const std::string& problem = "") {
    ComparedRun& result = *jobs[next_].result;
    if (run) measure(result);
    run.reset();
    result.status = status;
    result.problem = problem;
    if (status == Status::finished && result.evaluations.empty()) {
      result.status = Status::failed;
      result.problem = "its metrics.jsonl has no evaluation; delete its folder to train it again";
    }
    if (!result.problem.empty())
      warn("{} {}: {}", title(), to_string(result.status), result.problem);
    ++next_;
    skip_concluded();
    folder.write(record);
  }

  RunOptions options_;
  std::vector<Variant> variants_;
  size_t next_ = 0;
};

Comparison::Comparison(const ComparisonConfig& config, const RunOptions& options)
    : state_(std::make_unique<State>(with_defaults(config, options.device), options)) {}
Comparison::Comparison(Comparison&&) noexcept = default;
Comparison& Comparison::operator=(Comparison&&) noexcept = default;
Comparison::~Comparison() = default;

bool Comparison::done() const { return state_->done(); }

void Comparison::step() {
  if (done()) fail<ArgumentError>("compare", "the comparison is over");
  state_->step();
}

void Comparison::pause() { state_->pause(); }

const TrainingRun* Comparison::current() const { return state_->run ? &*state_->run : nullptr; }
const std::vector<ComparedVariant>& Comparison::variants() const { return state_->record.variants; }

int64_t Comparison::count(Status status) const {
  return std::ranges::count(state_->jobs, status,
                            [](const State::Job& job) { return job.result->status; });
}

std::string Comparison::to_json() const { return train::to_json(state_->record).dump(); }
std::filesystem::path Comparison::report() const { return state_->folder.report(); }

}  // namespace weft
