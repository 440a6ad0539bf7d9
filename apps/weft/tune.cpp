#include "weft/tune.h"

#include "bench/kernel_cases.h"
#include "bench/model_bench.h"
#include "bench/train_bench.h"
#include "bench/workload_flags.h"
#include "command.h"
#include "core/fail.h"
#include "generate/pacing.h"
#include "output.h"
#include "weft/generate/score.h"

namespace weft::cli {
namespace {

Json to_json(const TunedKernel& kernel) {
  return Json::object({{"problem", kernel.problem},
                       {"shipped", kernel.shipped},
                       {"shipped_seconds", kernel.shipped_seconds},
                       {"best", kernel.best},
                       {"best_seconds", kernel.best_seconds},
                       {"tiles_tried", kernel.tiles_tried}});
}

void print_tuned(const std::vector<TunedKernel>& kernels) {
  std::vector<std::vector<std::string>> rows = {{"kernel", "shipped", "us", "best", "us", "gain"}};
  for (const TunedKernel& kernel : kernels) {
    rows.push_back({kernel.problem, kernel.shipped, message("{:.1f}", 1e6 * kernel.shipped_seconds),
                    kernel.best, message("{:.1f}", 1e6 * kernel.best_seconds),
                    message("{:.2f}", kernel.shipped_seconds / kernel.best_seconds)});
  }
  print_table(rows, "llrlrr");
}

class Tune final : public Command {
  void declare(Flags& flags) override {
    workload_.declare(flags, "Tune");
    flags.option("--prefill", lengths_, "Tokens in a pass; may repeat (default: 16, 32, … 512)")
        .at_least(1);
    flags.option("--reset", reset_, "Forget this GPU's winners, and tune nothing");
  }

  void run(const Context& context) override {
    workload_.check("tune");
    if (!lengths_.empty() && (workload_.kernels || workload_.train)) {
      fail<ArgumentError>("tune", "--prefill does not go with --kernels or --train");
    }
    const bool needs_model = !reset_ && !workload_.kernels && !workload_.train;
    const auto model = needs_model ? workload_.load_model(context) : nullptr;
    const Device device = model ? model->device() : context.open_device();
    const auto work = [&] {
      if (model) return prefill(*model);
      if (workload_.kernels) return run_kernels(device);
      bench_architectures(workload_.training, device, {1, context.max_memory.bytes});
    };
    const auto show_progress = [](const TunedKernel& kernel) {
      print_status(message("tried {} tiles for {}", kernel.tiles_tried, kernel.problem));
    };
    if (reset_) forget_tuning(device);
    const auto kernels = reset_ ? std::vector<TunedKernel>() : tune(device, work, show_progress);
    print_status(message(reset_ ? "the shipped tiles are in use" : "the winners are in {}",
                         tuning_file(device)));

    Json rows = Json::array();
    for (const TunedKernel& kernel : kernels) rows.push_back(to_json(kernel));
    if (context.json) {
      print_json(Json::object({{"device", device.describe()},
                               {"file", tuning_file(device).string()},
                               {"kernels", rows}}));
    } else if (!reset_) {
      print_tuned(kernels);
    }
  }

  void prefill(const Transformer& model) const {
    std::vector<int64_t> lengths = lengths_;
    for (int64_t length = 16; lengths_.empty() && length <= prefill_chunk; length *= 2) {
      lengths.push_back(length);
    }
    for (const int64_t length : lengths) {
      const std::vector<int32_t> ids =
          scattered_ids(model, std::min(length, model.context_length()));
      last_logits(model, ids, std::ssize(ids));
    }
  }

  void run_kernels(const Device& device) const {
    for (const KernelCase& kernel : kernel_cases(device, workload_.filter)) {
      kernel.prepare(device)();
    }
  }

  WorkloadFlags workload_;
  std::vector<int64_t> lengths_;
  bool reset_ = false;
};

const Registration<Tune> tune_command("tune", "Find the fastest tile sizes for this GPU");

}  // namespace
}  // namespace weft::cli
