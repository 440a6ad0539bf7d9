#include <algorithm>
#include <filesystem>

#include "command.h"
#include "core/fail.h"
#include "io/platform.h"
#include "output.h"
#include "train/progress.h"
#include "weft/train/run.h"

namespace weft::cli {
namespace {

using Kind = TrainConfig::Setting::Kind;

void print_summary(const TrainingRun& run) {
  const RunSummary& summary = run.summary();
  const std::filesystem::path folder = *run.config().out;
  std::vector<std::vector<std::string>> rows;
  const auto add_loss = [&](const char* name, std::optional<double> loss) {
    if (loss) rows.push_back({name, message("{:.4f}", *loss)});
  };
  rows.push_back({"steps", message("{} of {}", summary.steps, *run.config().steps)});
  add_loss("training loss", summary.train_loss);
  add_loss("before fine-tuning", summary.initial_val_loss);
  add_loss("validation loss", summary.val_loss);
  if (summary.best_step) {
    rows.push_back({"best", message("{:.4f} at step {}, in {}", *summary.best_val_loss,
                                    *summary.best_step, folder / "best")});
  }
  rows.push_back({"tokens/s", with_commas(static_cast<int64_t>(summary.tokens_per_second))});
  rows.push_back({"report", (folder / "report.html").string()});
  print_table(rows, "ll");
}

void explain_ending(const TrainingRun& run) {
  const RunSummary& summary = run.summary();
  if (summary.status == RunStatus::paused) {
    print_status(message("paused after step {}; the same command with --resume continues the run",
                         summary.steps));
  } else if (summary.status == RunStatus::stopped_early) {
    print_status(message("stopped early: no new best in {} evaluations", *run.config().patience));
  }
}

class Train final : public Command {
  void declare(Flags& flags) override {
    for (const TrainConfig::Setting& setting : TrainConfig::settings()) declare(flags, setting);
    flags.option("--config", config_file_, "A JSON object of settings, which flags override")
        .value_name("F.json");
    flags.option("--set", assignments_, "Any setting, such as bias=false; may repeat")
        .value_name("KEY=VALUE");
    flags.option("--stop-after", stop_after_, "Pause when the run reaches this step").at_least(1);
    flags.option("--resume", resume_, "Continue the run in --out from its last checkpoint");
  }

  void declare(Flags& flags, const TrainConfig::Setting& setting) {
    std::string name = message("--{}", setting.key);
    std::ranges::replace(name, '_', '-');
    const bool is_switch = setting.kind == Kind::boolean;
    flags.add({.name = name,
               .help = std::string(setting.help),
               .kind = is_switch                    ? Flag::Kind::boolean
                       : setting.kind == Kind::list ? Flag::Kind::repeated
                                                    : Flag::Kind::single,
               .placeholder = setting.kind == Kind::integer  ? "N"
                              : setting.kind == Kind::number ? "X"
                                                             : "TEXT",
               .store = [this, setting, is_switch](const Flag&, const std::string& text) {
                 config_.set(setting.key, is_switch ? "true" : text);
               }});
  }

  void run(const Context& context) override {
    for (const std::string& assignment : assignments_) config_.set(assignment);
    if (config_file_) config_.fill_from(TrainConfig::from_file(*config_file_));
    config_.validate();

    const Device device = context.open_device();
    TrainingRun run(config_, {.device = device,
                              .max_memory = context.max_memory.bytes,
                              .resume = resume_,
                              .stop_after = stop_after_,
                              .on_download = download_reporter()});
    platform::catch_interrupts();
    for (ProgressDisplay display(run, device); !run.done(); display.update()) {
      if (platform::interrupted()) {
        print_status("saving; interrupt again to quit at once");
        run.pause();
      } else {
        run.step();
      }
    }
    explain_ending(run);
    context.json ? print(run.summary().to_json() + "\n") : print_summary(run);
  }

  TrainConfig config_;
  std::optional<std::string> config_file_;
  std::vector<std::string> assignments_;
  std::optional<int64_t> stop_after_;
  bool resume_ = false;
};

const Registration<Train> registration("train",
                                       "Train a language model, or fine-tune one on text or chat");

}  // namespace
}  // namespace weft::cli
