#include "workload_flags.h"

#include "core/fail.h"
#include "model_bench.h"

namespace weft::cli {

void WorkloadFlags::declare(Flags& flags, std::string_view verb) {
  model_.declare(flags,
                 {.optional_model =
                      "A folder, GGUF file or hub name (default: GPT-2 124M with random weights)"});
  flags.option("--kernels", kernels, message("{} lone kernels instead of a model", verb));
  flags.option("--filter", filter, "With --kernels: only those whose name contains this");
  flags.option("--train", train, message("{} a training step instead of inference", verb));
  flags.option("--preset", training.preset, "With --train: the model (default: gpt2)");
  flags.option("--arch", training.arch, "With --train: an architecture, or several")
      .value_name("A,B,…");
  flags.option("--batch", training.batch, "With --train: sequences a step (default: 8)");
  flags.option("--context", training.context, "With --train: tokens in a sequence");
  flags.option("--precision", training.precision, "With --train: f32 or mixed");
  flags.option("--set", settings_, "With --train: any setting of 'weft train'; may repeat")
      .value_name("KEY=VALUE");
}

void WorkloadFlags::check(std::string_view command) {
  if ((kernels || train) && (!model_.name().empty() || model_.dtype())) {
    fail<ArgumentError>(command, "{} takes no MODEL or --dtype", kernels ? "--kernels" : "--train");
  }
  if (model_.has_adapter() && model_.name().empty()) {
    fail<ArgumentError>(command, "--adapter needs a MODEL");
  }
  if (kernels && train) fail<ArgumentError>(command, "give --kernels or --train, not both");
  for (const std::string& setting : settings_) training.set(setting);
  if (!train && training != TrainConfig()) {
    fail<ArgumentError>(command,
                        "--preset, --arch, --batch, --context, --precision and --set need --train");
  }
  if (!kernels && !filter.empty()) fail<ArgumentError>(command, "--filter needs --kernels");
}

std::unique_ptr<Transformer> WorkloadFlags::load_model(const Context& context) const {
  if (!model_.name().empty()) return model_.load(context, ModelParts::weights).model;
  return random_gpt2(context.open_device(), model_.dtype().value_or(DType::f16));
}

}  // namespace weft::cli
