#include "weft/train/run.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "core/fail.h"
#include "io/atomic_file.h"
#include "train/config_json.h"
#include "train/plan.h"
#include "train/report.h"
#include "train/setup.h"
#include "weft/generate/generator.h"
#include "weft/models/adapter.h"

namespace weft {

using namespace train;

namespace {

using Clock = std::chrono::steady_clock;

// Enough to keep a GPU busy while the host prepares the next batch.
constexpr int64_t steps_in_flight = 2;
// More halvings than the loss scale has, so its size is not why the gradients overflow.
constexpr int64_t most_mixed_skips = 40;

template <class... Args>
void inform(std::string_view format, const Args&... args) {
  log_message(LogLevel::info, message(format, args...));
}

const std::string& folder_of(const TrainConfig& config) {
  if (!config.out || config.out->empty()) fail<ArgumentError>("train", "--out is required");
  return *config.out;
}

/// Rank 0 settles every choice. Then the first rank of each other machine fills its caches, and
/// then the rest read them.
Plan plan_in_turn(const TrainConfig& given, const RunOptions& options, RunFolder& folder) {
  const Communicator& ranks = options.ranks;
  if (ranks.size() == 1) return make_plan(given, options, folder);
  std::optional<Plan> plan;
  Json own = Json::object({});
  if (ranks.rank() == 0) {
    plan = make_plan(given, options, folder);
    own.set("config", to_json(plan->record.config))
        .set("data_digest", plan->record.data_digest)
        .set("has_last", folder.has_last());
  }
  const Json json = Json::parse(ranks.all_gather_text(own.dump()).front(), "rank 0's settings");
  if (json["has_last"].as<bool>() != folder.has_last()) {
    fail<ArgumentError>("train", "{} is not as rank 0 sees it; the ranks must share that folder",
                        folder.last());
  }
  const RunRecord leader{config_from_json(json["config"]), json["data_digest"].as_string()};
  if (!plan && ranks.local_rank() == 0) plan = follow_plan(leader, options, folder);
  ranks.barrier();
  return plan ? std::move(*plan) : follow_plan(leader, options, folder);
}

std::vector<int32_t> sample_prompt(const Plan& plan) {
  const std::string text = plan.record.config.sample_prompt.value_or("");
  if (text.empty()) return plan.val_data.opening();
  if (!plan.train_data.is_chat()) return plan.tokenizer.encode(text, {.add_bos = true});
  const ChatMessage question[] = {{"user", text}};
  return ChatTemplate(*plan.chat_template, plan.tokenizer).encode(question);
}

/// Counts the time between start() and stop(), and the steps that finished in it.
class Stopwatch {
 public:
  void start(int64_t step) {
    if (!start_) start_ = {Clock::now(), step};
  }
  void stop(int64_t step) {
    stopped_ = total(step);
    start_.reset();
  }
  double steps_per_second(int64_t step) const {
    const auto [seconds, steps] = total(step);
    return steps == 0 ? 0 : static_cast<double>(steps) / seconds;
  }

 private:
  std::pair<double, int64_t> total(int64_t step) const {
    if (!start_) return stopped_;
    return {stopped_.first + std::chrono::duration<double>(Clock::now() - start_->first).count(),
            stopped_.second + step - start_->second};
  }

  std::optional<std::pair<Clock::time_point, int64_t>> start_;
  std::pair<double, int64_t> stopped_;
};

}  // namespace

class TrainingRun::State {
 public:
  State(const TrainConfig& given, const RunOptions& options)
      : writes_(options.ranks.rank() == 0),
        folder_(folder_of(given)),
        plan_(plan_in_turn(given, options, folder_)),
        prompt_(sample_prompt(plan_)),
        optimizer_(make_optimizer(*plan_.model, config())),
        progress_(folder_.has_last() ? folder_.restore(*optimizer_) : Progress()),
        trainer_(*plan_.model, *optimizer_,
                 trainer_options(config(), options.max_memory, options.ranks)),
        first_step_(trainer_.steps()),
        saved_step_(first_step_),
        stop_after_(options.stop_after) {
    if (first_step_ > *config().steps) {
      fail<ArgumentError>("train", "the run is at step {}, past --steps {}", first_step_,
                          *config().steps);
    }
    summary().ranks = options.ranks.size();
    if (writes_ && !options.resume) folder_.create();
    write_record();
    if (writes_) {
      open_logs();
      describe();
    }
    if (config().from && first_step_ == 0) {
      summary().initial_val_loss = finite_loss(plan_.val_data);
      if (writes_)
        inform("validation loss before fine-tuning: {:.4f}", *summary().initial_val_loss);
    }
    if (const RunStatus status = status_now(); status != RunStatus::running) finish(status);
  }

  void step() {
    const int64_t step = trainer_.steps() + 1;
    const TrainConfig& settings = config();
    folder_.check_checkpoint();
    stopwatch_.start(summary().steps);
    trainer_.step(plan_.train_data.batch({*settings.batch, *settings.context}, *settings.seed,
                                         step - 1, trainer_.shard()));
    if (trainer_.micro_batch() != settings.micro_batch) write_record();

    const auto is_due = [&](int64_t every) {
      return step == *settings.steps || (every > 0 && step % every == 0);
    };
    const bool evaluates = is_due(*settings.eval_every), saves = is_due(*settings.save_every);
    const bool is_first = step == first_step_ + 1;  // it compiles kernels, so it is timed apart
    if (!evaluates && !saves && !is_first && step != stop_after_) {
      return log(collect(steps_in_flight));
    }
    settle(evaluates);
    if (is_first) stopwatch_ = {};
    const RunStatus status = status_now();
    if (saves || status != RunStatus::running) save_last();
    if (status == RunStatus::paused && !summary().val_loss) {
      // For the summary alone: a pause must not change the run.
      summary().val_loss = summary().best_val_loss = finite_loss(plan_.val_data);
    }
    if (status != RunStatus::running) finish(status);
  }

  void pause() {
    settle(false);
    save_last();
    finish(RunStatus::paused);
  }

  const TrainConfig& config() const { return plan_.record.config; }
  RunSummary& summary() { return progress_.summary; }

  std::vector<StepMetrics> history;
  std::vector<TrainingSample> samples;

 private:
  void write_record() {
    plan_.record.config.micro_batch = trainer_.micro_batch();
    if (writes_) folder_.write_record(plan_.record, summary());
  }

  void open_logs() {
    for (const Json& row : metrics_log_.open(folder_.metrics(), first_step_)) {
      history.push_back(metrics_from_json(row));
    }
    for (const Json& row : samples_log_.open(folder_.samples(), first_step_)) {
      samples.push_back({row["step"].as<int64_t>(), row["text"].as_string()});
    }
  }

  void describe() const {
    const TrainConfig& c = config();
    const RunRecord& run = plan_.record;
    inform("data: {} tokens to train on and {} held out, from a vocabulary of {}", run.train_tokens,
           run.val_tokens, run.vocab_size);
    if (plan_.train_data.is_chat()) {
      inform("conversations: {} to train on and {} held out; only the assistant's tokens count",
             plan_.train_data.conversations(), plan_.val_data.conversations());
    }
    inform("model: {}, context {}, {:.2f}M parameters",
           c.from ? *c.from
                  : message("{}, {} layers, {} heads, width {}", *c.arch, *c.layers, *c.heads,
                            *c.width),
           *c.context, static_cast<double>(run.parameters) / 1e6);
    if (c.lora) {
      inform("adapter: rank {}, {} parameters; the base is frozen", *c.lora,
             adapter_size(*plan_.model));
    }
    inform("training: {} steps, batch {} (micro-batch {}), {} at rate {}, warm-up {}, precision {}",
           *c.steps, *c.batch, *c.micro_batch, *c.optimizer, *c.lr, *c.warmup, *c.precision);
    if (first_step_ > 0) inform("resuming after step {}", first_step_);
  }

  RunStatus status_now() const {
    const int64_t step = trainer_.steps(), patience = *config().patience;
    if (step == *config().steps) return RunStatus::finished;
    if (patience > 0 && progress_.evaluations_since_best >= patience) {
      return RunStatus::stopped_early;
    }
    return step > first_step_ && step == stop_after_ ? RunStatus::paused : RunStatus::running;
  }

  /// The steps that have finished. It ends the run at one that shows it has diverged.
  std::vector<StepMetrics> collect(int64_t max_pending) {
    std::vector<StepMetrics> rows = trainer_.take_metrics(max_pending);
    const int64_t most_skips = optimizer_->is_mixed_precision() ? most_mixed_skips : 0;
    auto bad = rows.begin();
    for (; bad != rows.end() && std::isfinite(bad->loss); ++bad) {
      skips_in_a_row_ = bad->skipped ? skips_in_a_row_ + 1 : 0;
      if (skips_in_a_row_ > most_skips) break;
    }
    for (auto row = rows.begin(); row != bad; ++row) note_communication(*row);
    if (bad != rows.begin()) {
      summary().steps = bad[-1].step;
      summary().train_loss = bad[-1].loss;
      summary().tokens_per_second = stopwatch_.steps_per_second(summary().steps) *
                                    static_cast<double>(*config().batch * *config().context);
    }
    if (bad == rows.end()) return rows;
    log({rows.begin(), bad});
    diverge(std::isfinite(bad->loss) ? "gradient" : "loss", message("at step {}", bad->step));
  }

  void note_communication(const StepMetrics& row) {
    const auto timed_steps = static_cast<double>(row.step - first_step_ - 1);
    if (timed_steps < 1) return;
    Communication& mean = summary().communication;
    for (const auto field : {&Communication::transfer_seconds, &Communication::wait_seconds,
                             &Communication::overlapped_share}) {
      mean.*field += (row.communication.*field - mean.*field) / timed_steps;
    }
  }

  void log(const std::vector<StepMetrics>& rows) {
    for (const StepMetrics& row : rows) {
      history.push_back(row);
      if (writes_) metrics_log_.append(to_json(row));
    }
  }

  /// Waits for every step, and logs them with the last one's evaluation if `evaluates`.
  void settle(bool evaluates) {
    std::vector<StepMetrics> rows = collect(0);
    stopwatch_.stop(summary().steps);
    if (!evaluates) return log(rows);
    const double loss = plan_.val_data.loss(trainer_).item();
    if (std::isfinite(loss)) rows.back().val_loss = loss;
    trainer_.between_steps([&] {
      if (!writes_) return;
      rows.back().extra.merge(plan_.val_data.diagnostics(*plan_.model, *config().context));
    });
    log(rows);
    summary().val_loss = check_finite(loss);
    if (writes_ && *config().sample_tokens > 0) write_sample();
    if (summary().best_val_loss && loss >= *summary().best_val_loss) {
      ++progress_.evaluations_since_best;
      return;
    }
    progress_.evaluations_since_best = 0;
    summary().best_val_loss = loss;
    summary().best_step = summary().steps;
    save_checkpoint(nullptr);
  }

  double finite_loss(const Dataset& data) { return check_finite(data.loss(trainer_).item()); }

  double check_finite(double loss) {
    if (!std::isfinite(loss)) diverge("loss", message("after step {}", summary().steps));
    return loss;
  }

  void write_sample() {
    const GenerationConfig settings{.max_tokens = *config().sample_tokens,
                                    .sampling = Sampling{.temperature = 0.8, .top_k = 40},
                                    .seed = config().seed};
    std::string text;
    trainer_.between_steps(
        [&] { text = generate(*plan_.model, prompt_, settings, &plan_.tokenizer).text; });
    samples_log_.append(Json::object({{"step", summary().steps}, {"text", text}}));
    samples.push_back({summary().steps, text});
  }

  void save_checkpoint(const optim::Optimizer* optimizer) {
    if (!writes_) return;
    trainer_.between_steps([&] {
      folder_.save_checkpoint(std::bind_front(&Plan::save, &plan_), progress_, optimizer);
    });
  }

  void save_last() {
    if (saved_step_ == summary().steps) return;
    // A step's loss is from before its update, so these weights have not been tried yet.
    if (!history.back().val_loss) finite_loss(plan_.train_data.first_row(*config().context));
    if (writes_) {
      metrics_log_.sync();
      samples_log_.sync();
    }
    save_checkpoint(optimizer_.get());
    saved_step_ = summary().steps;
    write_record();
  }

  void finish(RunStatus status) {
    folder_.finish_checkpoint();
    summary().status = status;
    write_record();
    if (!writes_) return;
    write_file_atomically(folder_.report(), html_report(plan_.record, summary(), history, samples));
  }

  [[noreturn]] void diverge(std::string_view quantity, const std::string& when) {
    finish(RunStatus::diverged);
    fail<DivergenceError>(
        "train", "the {} is not finite {}; {}. Try a lower --lr{}", quantity, when,
        saved_step_ > 0 ? message("{} is kept from step {}", folder_.last(), saved_step_)
                        : "nothing was saved to resume from",
        optimizer_->is_mixed_precision() ? ", or --precision f32" : "");
  }

  bool writes_;
  RunFolder folder_;
  Plan plan_;
  std::vector<int32_t> prompt_;
  std::unique_ptr<optim::Optimizer> optimizer_;
  Progress progress_;
  Trainer trainer_;
  int64_t first_step_, saved_step_;
  int64_t skips_in_a_row_ = 0;
  std::optional<int64_t> stop_after_;
  StepLog metrics_log_, samples_log_;
  Stopwatch stopwatch_;
};

std::string_view to_string(RunStatus status) {
  constexpr std::string_view names[] = {"running", "finished", "stopped_early", "paused",
                                        "diverged"};
  return names[static_cast<int>(status)];
}

std::string RunSummary::to_json() const { return train::to_json(*this).dump(); }

TrainingRun::TrainingRun(const TrainConfig& config, const RunOptions& options)
    : state_(std::make_unique<State>(config, options)) {}
TrainingRun::TrainingRun(TrainingRun&&) noexcept = default;
TrainingRun& TrainingRun::operator=(TrainingRun&&) noexcept = default;
TrainingRun::~TrainingRun() = default;

void TrainingRun::step() {
  if (done()) fail<ArgumentError>("train", "the run is over");
  state_->step();
}

void TrainingRun::pause() {
  if (!done()) state_->pause();
}

const TrainConfig& TrainingRun::config() const { return state_->config(); }
const RunSummary& TrainingRun::summary() const { return state_->summary(); }
const std::vector<StepMetrics>& TrainingRun::history() const { return state_->history; }
const std::vector<TrainingSample>& TrainingRun::samples() const { return state_->samples; }

}  // namespace weft
