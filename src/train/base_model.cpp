#include "train/base_model.h"

#include <algorithm>

#include "core/fail.h"
#include "train/setup.h"
#include "weft/io/adapter_files.h"
#include "weft/io/model_summary.h"
#include "weft/models/adapter.h"
#include "weft/models/load.h"

namespace weft::train {
namespace {

/// For LoadOptions, where no dtype keeps a bf16 or quantized base as it is.
std::optional<DType> frozen_dtype(const ModelFiles& files, const TrainConfig& config,
                                  const Device& device) {
  // Loading refuses a type that has no DType.
  const DType stored = parse_dtype(summarize_model(files).dtype).value_or(DType::f32);
  const bool is_mixed = config.precision == "mixed";
  // Matrix units round a gradient to f16 to multiply it by such a weight.
  const bool loses_gradients = !is_mixed && device.info().has("matrix-units");
  if (is_quantized(stored)) {
    if (loses_gradients)
      warn("small gradients may vanish in a quantized base; use --precision mixed");
    return std::nullopt;
  }
  if (is_mixed) return DType::f16;
  if (stored == DType::f32 || (stored == DType::f16 && loses_gradients)) return DType::f32;
  return std::nullopt;
}

void add_new_adapter(Transformer& model, TrainConfig& config) {
  config.fill_from({.lora_alpha = 2 * *config.lora, .lora_dropout = 0});
  add_adapter(model, {.rank = *config.lora,
                      .alpha = config.lora_alpha,
                      .dropout = *config.lora_dropout,
                      .targets = split_at_commas(config.lora_targets),
                      .seed = *config.seed});
}

void check_rank(const Transformer& model, const TrainConfig& config) {
  int64_t highest = 0;
  for (const AdaptedProjection& adapted : adapted_projections(model)) {
    highest = std::max(highest, adapted.part.rank());
  }
  if (highest == *config.lora) return;
  fail<ArgumentError>("train", "the adapter has rank {}, not {}; merge it to start another",
                      highest, *config.lora);
}

}  // namespace

std::unique_ptr<Transformer> load_for_training(const ModelFiles& files, TrainConfig& config,
                                               const Device& device) {
  const std::optional<DType> dtype = config.lora ? frozen_dtype(files, config, device) : DType::f32;
  std::unique_ptr<Transformer> model = load_model(files, {.device = device, .dtype = dtype});
  if (!config.lora) {
    merge_adapter(*model);
    model->unfreeze();
  } else if (holds_adapter(files)) {
    load_adapter(*model, files, AdapterUse::training);
    check_rank(*model, config);
  } else {
    add_new_adapter(*model, config);
  }
  return model;
}

}  // namespace weft::train
