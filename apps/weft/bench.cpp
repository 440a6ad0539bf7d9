#include "bench/kernel_bench.h"
#include "bench/model_bench.h"
#include "bench/train_bench.h"
#include "command.h"
#include "core/fail.h"
#include "io/atomic_file.h"
#include "model_flags.h"
#include "output.h"

namespace weft::cli {
namespace {

class Bench final : public Command {
  void declare(Flags& flags) override {
    model_.declare(
        flags, {.optional_model =
                    "A folder, GGUF file or hub name (default: GPT-2 124M with random weights)"});
    flags.option("--prefill", options_.prefill_tokens, "Tokens to prefill (default: 512)")
        .at_least(0);
    flags.option("--decode", options_.decode_tokens, "Tokens to decode (default: 128)").at_least(0);
    flags.option("--depth", options_.depth, "Decode after N tokens in the cache (default: 0)")
        .at_least(0);
    flags.option("--requests", options_.requests, "Also decode N requests at once, beside one")
        .at_least(1)
        .at_most(1024);
    flags.option("--long-run", options_.long_run_tokens, "Then watch memory over N new tokens")
        .at_least(1)
        .at_most(INT32_MAX);
    flags.option("--repeats", options_.repeats, "Timed runs of each test (default: 5)")
        .at_least(1)
        .at_most(10000);
    flags.option("--kernels", kernels_, "Time each form of each kernel instead of a model");
    flags.option("--filter", filter_, "With --kernels: only those whose name contains this");
    flags.option("--plot", plot_, "With --kernels: draw the results").value_name("F.svg");
    flags.option("--train", train_, "Time a training step instead of a model's inference");
    flags.option("--preset", training_.preset, "With --train: the model (default: gpt2)");
    flags.option("--arch", training_.arch, "With --train: an architecture, or several to compare")
        .value_name("A,B,…");
    flags.option("--batch", training_.batch, "With --train: sequences a step (default: 8)");
    flags.option("--context", training_.context, "With --train: tokens in a sequence");
    flags.option("--precision", training_.precision, "With --train: f32 or mixed");
    flags.option("--set", settings_, "With --train: any setting of 'weft train'; may repeat")
        .value_name("KEY=VALUE");
  }

  void run(const Context& context) override {
    if ((kernels_ || train_) && (!model_.name().empty() || model_.dtype() ||
                                 options_.long_run_tokens > 0 || options_.requests > 0)) {
      fail<ArgumentError>("bench", "{} takes no MODEL, --dtype, --requests or --long-run",
                          kernels_ ? "--kernels" : "--train");
    }
    if (model_.has_adapter() && model_.name().empty()) {
      fail<ArgumentError>("bench", "--adapter needs a MODEL");
    }
    if (options_.requests > 0 && options_.decode_tokens == 0) {
      fail<ArgumentError>("bench", "--requests needs tokens to --decode");
    }
    if (kernels_ && train_) fail<ArgumentError>("bench", "give --kernels or --train, not both");
    for (const std::string& setting : settings_) training_.set(setting);
    if (!train_ && training_ != TrainConfig()) {
      fail<ArgumentError>(
          "bench", "--preset, --arch, --batch, --context, --precision and --set need --train");
    }
    if (!kernels_ && (plot_ || !filter_.empty())) {
      fail<ArgumentError>("bench", "--plot and --filter need --kernels");
    }
    if (train_) return run_training(context);
    kernels_ ? run_kernels(context) : run_model(context);
  }

  void run_training(const Context& context) const {
    const bool compares = training_.arch.value_or("").find(',') != std::string::npos;
    const Json report = (compares ? bench_architectures : bench_training)(
        training_, context.open_device(), options_.repeats, context.max_memory.bytes);
    if (context.json) return print_json(report);
    compares ? print_architectures_report(report) : print_training_report(report);
  }

  void run_model(const Context& context) const {
    const auto model = model_.name().empty()
                           ? random_gpt2(context.open_device(), model_.dtype().value_or(DType::f16))
                           : model_.load(context, ModelParts::weights).model;
    const Json report = bench_model(*model, options_);
    context.json ? print_json(report) : print_model_report(report);
  }

  void run_kernels(const Context& context) const {
    const KernelReport report =
        bench_kernels(context.open_device(), filter_, options_.repeats, context.max_memory.bytes);
    context.json ? print_json(to_json(report)) : print_kernel_report(report);
    if (plot_) write_file_atomically(*plot_, to_svg(report));
  }

  std::optional<std::string> plot_;
  ModelFlags model_;
  ModelBenchOptions options_;
  bool kernels_ = false;
  std::string filter_;
  bool train_ = false;
  TrainConfig training_;
  std::vector<std::string> settings_;
};

const Registration<Bench> bench_command("bench", "Time a model, training, or the kernels");

}  // namespace
}  // namespace weft::cli
