#include <filesystem>

#include "command.h"
#include "core/fail.h"
#include "io/platform.h"
#include "output.h"
#include "train/progress.h"
#include "train/ranks.h"
#include "train/train_flags.h"
#include "weft/train/run.h"

namespace weft::cli {
namespace {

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
  if (summary.ranks > 1) {
    const double steps_a_second = summary.tokens_per_second /
                                  static_cast<double>(*run.config().batch * *run.config().context);
    rows.push_back(
        {"ranks", message("{}; rank 0 waited for gradients {:.1f}% of a step", summary.ranks,
                          100 * summary.communication.wait_seconds * steps_a_second)});
  }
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
    training_.declare(flags);
    flags.option("--resume", resume_, "Continue the run in --out from its last checkpoint");
  }

  void run(const Context& context) override {
    on_all_ranks(context, std::bind_front(&Train::run_rank, this));
  }

  void run_rank(const Context& context, const Communicator& ranks) {
    const TrainConfig config = training_.config();
    RunOptions options = training_.open(context);
    options.resume = resume_;
    options.ranks = ranks;
    show_devices(options.device, ranks);
    TrainingRun run(config, options);
    platform::catch_interrupts();
    for (ProgressDisplay display(run, options.device); !run.done(); display.update()) {
      if (any_interrupted(ranks)) {
        print_status("saving; interrupt again to quit at once");
        run.pause();
      } else {
        run.step();
      }
    }
    explain_ending(run);
    context.json ? print(run.summary().to_json() + "\n") : print_summary(run);
  }

  TrainFlags training_;
  bool resume_ = false;
};

const Registration<Train> train_command("train",
                                        "Train a language model, or fine-tune one on text or chat");

}  // namespace
}  // namespace weft::cli
