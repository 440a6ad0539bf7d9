// Training a language model, and saving one.

#include <chrono>
#include <deque>

#include "model.h"
#include "steps.h"
#include "weft/models/export.h"
#include "weft/train/text_training.h"

namespace weft::web {
namespace {

struct Training : Object {
  explicit Training(TextTraining begun) : run(std::move(begun)) {}

  TextTraining run;
};

TrainConfig train_config(const Json& options) {
  TrainConfig config{.layers = options["layers"].as_optional<int64_t>(),
                     .heads = options["heads"].as_optional<int64_t>(),
                     .width = options["width"].as_optional<int64_t>(),
                     .context = options["context"].as_optional<int64_t>(),
                     .dropout = options["dropout"].as_optional<double>(),
                     .steps = options["steps"].as_optional<int64_t>(),
                     .batch = options["batch"].as_optional<int64_t>(),
                     .seed = options["seed"].as_optional<uint64_t>(),
                     .lr = options["learningRate"].as_optional<double>()};
  if (options["freezeEmbeddings"].value_or(false)) config.set("freeze", "embeddings");
  return config;
}

/// A fine-tuned model's sizes and dropout are its own, under its architecture's names.
Json train_settings(const TextTraining& run) {
  const TrainConfig& config = run.config();
  const Json own = Json::parse(run.model()->config_json(), "config.json");
  const auto field = [&](std::string_view gpt2, std::string_view others) {
    return own[own.contains(gpt2) ? gpt2 : others];
  };
  return Json::object({{"layers", field("n_layer", "num_hidden_layers")},
                       {"heads", field("n_head", "num_attention_heads")},
                       {"width", field("n_embd", "hidden_size")},
                       {"context", config.context},
                       {"batch", config.batch},
                       {"steps", config.steps},
                       {"learningRate", config.lr},
                       {"dropout", config.dropout.value_or(
                                       field("resid_pdrop", "attention_dropout").value_or(0.0))},
                       {"seed", config.seed},
                       {"freezeEmbeddings", config.freeze.has_value()}});
}

Task begin_training(Call& call) {
  // One byte past the limit is enough to be refused.
  const auto source = call.bytes(call["text"]);
  std::string text =
      source->read_string(0, std::min<uint64_t>(source->size(), TextTraining::max_text_bytes + 1));
  const TrainConfig config = train_config(call["options"]);
  const auto base = call["from"].is_null() ? nullptr : call.object<Model>(call["from"]);
  const auto training = std::make_shared<Training>(
      base ? TextTraining(std::move(text), config, *base->network, base->required_tokenizer())
           : TextTraining(std::move(text), config, runtime_device()));

  const auto model = std::make_shared<Model>();
  model->network = training->run.model();
  model->tokenizer = training->run.tokenizer();
  model->files = base ? base->files : ModelFiles::from_sources("character-gpt", {});
  const Json settings = train_settings(training->run);
  const Json added = add_model(model);
  co_return Json::object(
      {{"handle", add_object(training, {model})}, {"model", added}, {"settings", settings}});
}

/// Over the last few steps, so that it soon forgets the first, which compiles kernels.
class StepRate {
 public:
  double count_step() {
    constexpr size_t window = 16;
    if (times_.size() > window) times_.pop_front();
    times_.push_back(Clock::now());
    // A browser's clock is coarse, and may not have moved.
    const double seconds = std::chrono::duration<double>(times_.back() - times_.front()).count();
    return static_cast<double>(times_.size() - 1) / std::max(seconds, 1e-4);
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::deque<Clock::time_point> times_{Clock::now()};
};

Task run_training(Call& call) {
  TextTraining& run = call.object<Training>(call["training"])->run;
  run.run_for(call["steps"].as_optional<int64_t>());
  const auto tokens = static_cast<double>(*run.config().batch * *run.config().context);
  return stream_steps(call, run, [tokens, rate = StepRate()](const StepMetrics& metrics) mutable {
    Json step = Json::object({{"step", metrics.step},
                              {"loss", metrics.loss},
                              {"learningRate", metrics.learning_rate},
                              {"tokensPerSecond", tokens * rate.count_step()}});
    if (metrics.val_loss) step.set("validationLoss", *metrics.val_loss);
    return step;
  });
}

Task save_model(Call& call) {
  const auto model = call.object<Model>(call["model"]);
  GgufExport file(*model->network, model->tokenizer ? &*model->tokenizer : nullptr,
                  model->files->name());
  while (!file.done()) {
    co_await call.until([&] { return file.poll(); });
    const std::string bytes = file.step();
    call.emit(call.attach(std::as_bytes(std::span(bytes))));
  }
  co_return Json();
}

const Command train_command("train", begin_training);
const Command train_run_command("trainRun", run_training);
const Command save_command("save", save_model);

}  // namespace
}  // namespace weft::web
