#include "weft/train/compare.h"

#include "command.h"
#include "core/fail.h"
#include "io/platform.h"
#include "output.h"
#include "train/compare/report.h"
#include "train/progress.h"
#include "train/ranks.h"
#include "train/setup.h"
#include "train/train_flags.h"

namespace weft::cli {
namespace {

using Status = ComparedRun::Status;

void run_to_end(Comparison& comparison, const Device& device) {
  platform::catch_interrupts();
  for (std::optional<ProgressDisplay> display; !comparison.done();) {
    if (platform::interrupted()) {
      print_status("saving; interrupt again to quit at once");
      return comparison.pause();
    }
    comparison.step();
    if (comparison.current() == nullptr) {
      display.reset();
      continue;
    }
    if (!display) display.emplace(*comparison.current(), device);
    display->update();
  }
}

void explain_ending(const Comparison& comparison) {
  if (const int64_t failed = comparison.count(Status::failed); failed > 0) {
    fail<Error>("compare", "{} of the runs failed; the same command tries again", failed);
  }
  if (comparison.count(Status::waiting) + comparison.count(Status::unfinished) > 0) {
    print_status("paused; the same command continues the comparison");
  } else if (comparison.count(Status::finished) == 0) {
    fail<DivergenceError>("compare", "every run diverged");
  }
}

class Compare final : public Command {
  void declare(Flags& flags) override {
    flags.option("--arch", architectures_, "The architectures to compare; may repeat")
        .value_name("A,B");
    flags.option("--seeds", config_.seeds, "Runs of each, from --seed on (default: 3)").at_least(1);
    flags.option("--sweep", sweeps_, "A setting's values to try, such as lr=1e-3,3e-3; may repeat")
        .value_name("KEY=A,B");
    training_.declare(flags,
                      {"arch", "from", "lora", "lora_alpha", "lora_dropout", "lora_targets"});
    flags.option("--resume", resume_, "Not needed: a comparison always continues");
  }

  void run(const Context& context) override {
    refuse_several_ranks("compare");
    config_.train = training_.config();
    if (architectures_.empty() && config_.train.arch) architectures_ = {*config_.train.arch};
    config_.architectures = train::split_at_commas(architectures_);
    for (const std::string& sweep : sweeps_) config_.sweeps.push_back(Sweep::parse(sweep));

    const RunOptions options = training_.open(context);
    Comparison comparison(config_, options);
    run_to_end(comparison, options.device);
    print_status(message("report: {}", comparison.report()));
    if (context.json) {
      print(comparison.to_json() + "\n");
    } else {
      print_table(train::comparison_table(comparison.variants()), "lrrrrrl");
    }
    explain_ending(comparison);
  }

  TrainFlags training_;
  ComparisonConfig config_;
  std::vector<std::string> architectures_, sweeps_;
  bool resume_ = false;
};

const Registration<Compare> compare_command("compare",
                                            "Train several architectures alike, and compare them");

}  // namespace
}  // namespace weft::cli
