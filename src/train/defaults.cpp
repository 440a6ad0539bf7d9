#include "train/defaults.h"

#include <algorithm>
#include <bit>

#include "core/fail.h"
#include "core/rounding.h"

namespace weft {
namespace {

const TrainConfig shakespeare_char{.tokenizer = "char",
                                   .layers = 6,
                                   .heads = 6,
                                   .width = 384,
                                   .context = 256,
                                   .bias = false,
                                   .dropout = 0.2,
                                   .steps = 5000,
                                   .batch = 64,
                                   .lr = 1e-3,
                                   .warmup = 100,
                                   .weight_decay = 0.1,
                                   .beta2 = 0.99,
                                   .eval_every = 250};

TrainConfig shakespeare_cpu() {
  TrainConfig config{.layers = 4,
                     .heads = 4,
                     .width = 128,
                     .context = 64,
                     .dropout = 0,
                     .steps = 2000,
                     .batch = 12};
  config.fill_from(shakespeare_char);
  return config;
}

// About ten billion tokens, at GPT-3 Small's batch and rate.
const TrainConfig gpt2{.tokenizer = "openai-community/gpt2",
                       .layers = 12,
                       .heads = 12,
                       .width = 768,
                       .context = 1024,
                       .dropout = 0,
                       .steps = 19000,
                       .batch = 512,
                       .lr = 6e-4,
                       .warmup = 700,
                       .weight_decay = 0.1,
                       .beta2 = 0.95,
                       .eval_every = 250};

const TrainConfig fine_tuning{.lr = 5e-5, .weight_decay = 0.01, .beta2 = 0.999};

constexpr double lora_rate = 2e-4;

const TrainConfig common{.text_field = "text",
                         .val_fraction = 0.1,
                         .val_tokens = 4'000'000,
                         .seed = 0,
                         .optimizer = "adamw",
                         .weight_decay = 0.1,
                         .beta1 = 0.9,
                         .beta2 = 0.99,
                         .clip = 1,
                         .checkpoint_activations = false,
                         .patience = 0};

struct SizeClass {
  int64_t least_tokens, layers, width, context, batch;
  double lr;
};

constexpr SizeClass size_classes[] = {{0, 2, 64, 64, 16, 2e-3},
                                      {50'000, 4, 128, 64, 16, 1e-3},
                                      {300'000, 6, 256, 128, 32, 1e-3},
                                      {5'000'000, 6, 384, 256, 64, 1e-3},
                                      {50'000'000, 8, 512, 512, 64, 8e-4},
                                      {500'000'000, 12, 768, 1024, 128, 6e-4}};

// A watched run on a slow device, and on any other.
constexpr SizeClass watched_slow{0, 2, 64, 32, 8, 3e-3}, watched_fast{0, 4, 128, 64, 32, 2e-3};
// A model below this size has learnt little that a high rate could undo.
constexpr int64_t small_model_parameters = 10'000'000;

/// What a kind of device can finish in a sitting.
struct Reach {
  size_t size_classes;
  int64_t steps, fine_tuning_steps, fine_tuning_context, fine_tuning_batch, chat_context;
};

Reach reach_of(DeviceKind device) {
  if (train::is_slow(device)) return {2, 2000, 100, 128, 4, 512};
  if (device == DeviceKind::discrete_gpu)
    return {std::size(size_classes), 20000, 2000, 1024, 8, 2048};
  return {3, 5000, 500, 256, 8, 1024};
}

/// Short enough that a small corpus has several windows.
int64_t fitting_context(int64_t wanted, int64_t tokens) {
  return std::min<int64_t>(wanted, std::bit_floor<uint64_t>(std::max<int64_t>(1, tokens / 4)));
}

/// The most that divide the width into heads of 32 or more, and of 64 in a wide model.
int64_t heads_for(int64_t width) {
  int64_t heads = std::max<int64_t>(1, width / (width >= 256 ? 64 : 32));
  while (width % heads != 0) --heads;
  return heads;
}

void fill_sizes(TrainConfig& config, const SizeClass& size, int64_t tokens) {
  const int64_t multiple = config.heads.value_or(1);
  config.fill_from({.layers = size.layers,
                    .width = (size.width + multiple - 1) / multiple * multiple,
                    .context = fitting_context(size.context, tokens),
                    .batch = size.batch,
                    .lr = size.lr});
  config.fill_from({.heads = heads_for(*config.width)});
}

}  // namespace

TrainConfig TrainConfig::from_preset(std::string_view name) {
  if (name == "shakespeare-char") return shakespeare_char;
  if (name == "shakespeare-cpu") return shakespeare_cpu();
  if (name == "gpt2") return gpt2;
  fail<ArgumentError>("preset", "'{}' is not one of shakespeare-char, shakespeare-cpu and gpt2",
                      name);
}

namespace train {

TrainConfig with_preset(TrainConfig config) {
  TrainConfig preset = config.preset ? TrainConfig::from_preset(*config.preset) : TrainConfig();
  if (config.from) {
    preset.layers = preset.heads = preset.width = std::nullopt;
    preset.tokenizer.reset();
    preset.bias.reset();
  }
  config.fill_from(preset);
  if (config.lora) config.fill_from({.lr = lora_rate});
  config.fill_from(config.from ? fine_tuning : TrainConfig{.arch = "gpt2", .bias = true});
  config.fill_from(common);
  config.validate();
  return config;
}

std::string default_bpe(uint64_t corpus_bytes) {
  return message("bpe:{}", std::clamp<uint64_t>(std::bit_floor(corpus_bytes / 1000), 512, 32768));
}

void choose_sizes(TrainConfig& config, int64_t tokens, DeviceKind device) {
  size_t index = reach_of(device).size_classes - 1;
  while (tokens < size_classes[index].least_tokens) --index;
  fill_sizes(config, size_classes[index], tokens);
}

void choose_fine_tuning_sizes(TrainConfig& config, int64_t tokens, DeviceKind device,
                              int64_t model_context) {
  const Reach reach = reach_of(device);
  config.fill_from(
      {.context = fitting_context(std::min(model_context, reach.fine_tuning_context), tokens),
       .batch = reach.fine_tuning_batch});
}

void choose_chat_context(TrainConfig& config, int64_t longest, DeviceKind device,
                         int64_t model_context) {
  constexpr int64_t tile = 16;  // of matrix units
  const int64_t wanted = round_up(std::max<int64_t>(1, longest - 1), tile);
  config.fill_from({.context = std::min({wanted, reach_of(device).chat_context, model_context})});
}

void choose_schedule(TrainConfig& config, int64_t tokens, DeviceKind device) {
  const Reach reach = reach_of(device);
  const int64_t epoch = tokens / (*config.batch * *config.context) + 1;
  config.fill_from({.steps = config.from
                                 ? std::clamp<int64_t>(2 * epoch, 20, reach.fine_tuning_steps)
                                 : std::clamp<int64_t>(20 * epoch, 200, reach.steps)});
  const int64_t steps = *config.steps;
  // A fine-tuned model keeps its own rates.
  if (!config.from) config.fill_from({.dropout = steps > 4 * epoch ? 0.1 : 0});
  config.fill_from({.min_lr = *config.lr / 10,
                    .warmup = std::min<int64_t>(steps / 10, 200),
                    .eval_every = std::clamp<int64_t>(steps / 10, 25, 500),
                    .sample_tokens = std::min<int64_t>(*config.context, config.from ? 48 : 200)});
  config.fill_from({.save_every = config.eval_every});
}

void choose_watched_run(TrainConfig& config, int64_t tokens, DeviceKind device,
                        const Transformer* base) {
  config.fill_from({.eval_every = 50});
  if (base != nullptr && base->parameter_count() >= small_model_parameters) return;
  const SizeClass& size = is_slow(device) ? watched_slow : watched_fast;
  if (base == nullptr) {
    fill_sizes(config, size, tokens);
  } else {
    config.fill_from(
        {.context = fitting_context(std::min(size.context, base->context_length()), tokens),
         .batch = size.batch,
         .lr = size.lr / 2});
  }
  config.validate();
  const int64_t epoch = tokens / (*config.batch * *config.context) + 1;
  const int64_t most_steps = base != nullptr ? 300 : is_slow(device) ? 1000 : 2000;
  config.fill_from({.steps = std::clamp<int64_t>(20 * epoch, 200, most_steps)});
  config.fill_from({.warmup = std::min<int64_t>(*config.steps / 10, 20)});
}

void choose_precision(TrainConfig& config, const Device& device) {
  const DeviceInfo& info = device.info();
  config.fill_from({.precision = info.has("matrix-units") ? "mixed" : "f32"});
  if (config.precision == "mixed" && (device.is_cpu() || !info.has("f16"))) {
    warn("{} has no f16 arithmetic, so it trains in f32, not in mixed precision", info.id);
    config.precision = "f32";
  }
}

}  // namespace train
}  // namespace weft
