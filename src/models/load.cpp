#include "weft/models/load.h"

#include <algorithm>

#include "core/fail.h"
#include "models/architectures.h"
#include "models/common.h"
#include "models/gguf/config.h"
#include "models/gguf/weights.h"
#include "weft/io/adapter_files.h"
#include "weft/io/hub.h"
#include "weft/models/adapter.h"

namespace weft {
namespace {

// Fields that change the maths of any architecture.
void refuse_foreign_features(const Json& config) {
  const auto refuse = [&](std::string_view field, std::string_view feature) {
    refuse_field(config, field, feature);
  };
  if (!config["quantization_config"].is_null()) refuse("quantization_config", "quantized weights");
  if (config["auto_map"].contains("AutoModelForCausalLM")) refuse("auto_map", "custom code");
  if (config["add_cross_attention"].value_or(false)) {
    refuse("add_cross_attention", "cross-attention");
  }
  if (!config["is_causal"].value_or(true)) refuse("is_causal", "bidirectional attention");
  const Json pruned = config["pruned_heads"];
  if (!pruned.is_null() && !pruned.members().empty()) refuse("pruned_heads", "pruned heads");
}

const Architecture& supported_architecture(const Json& config) {
  const Architecture& architecture =
      find_architecture(config["model_type"].as_string(), config.source(), "'model_type'");
  refuse_foreign_features(config);
  return architecture;
}

void append_end_ids(const Json& config, std::vector<int64_t>& ids) {
  const Json field = config["eos_token_id"];
  if (field.is_array()) {
    for (const Json& id : field.items()) ids.push_back(id.as<int64_t>());
  } else if (!field.is_null()) {
    ids.push_back(field.as<int64_t>());
  }
}

std::vector<int64_t> read_end_ids(const Json& config, const Json& generation, int64_t fallback) {
  std::vector<int64_t> ids;
  if (!config.contains("eos_token_id")) ids.push_back(fallback);
  append_end_ids(config, ids);
  append_end_ids(generation, ids);
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

}  // namespace

Checkpoint open_checkpoint(const ModelFiles& files, const LoadOptions& options) {
  if (files.contains(gguf_file)) {
    Gguf file(files);
    const Json config = gguf::read_config(file);
    return {config, {}, std::make_shared<gguf::Weights>(std::move(file), config, options)};
  }
  const Json config = read_json(files, "config.json");
  supported_architecture(config);  // says more than a complaint about its weights would
  constexpr std::string_view generation = "generation_config.json";
  return {config, files.contains(generation) ? read_json(files, generation) : Json(),
          std::make_shared<SafetensorsWeights>(Safetensors(files), options)};
}

std::unique_ptr<Transformer> load_stored_model(const Json& config, StoredWeights& weights,
                                               const Json& generation_config) {
  const Architecture& architecture = supported_architecture(config);
  std::vector<int64_t> end_ids =
      read_end_ids(config, generation_config, architecture.default_end_id);
  std::unique_ptr<Transformer> model;
  try {
    model = architecture.load(config, weights);
  } catch (const ArgumentError& error) {
    fail<FormatError>(config.source(), "{}", error.what());
  }
  // Small models often keep their big parent's end id, which they can never give.
  std::erase_if(end_ids, [&](int64_t id) { return id < 0 || id >= model->vocab_size(); });
  model->set_end_ids({end_ids.begin(), end_ids.end()});
  model->freeze();
  model->eval();
  return model;
}

std::unique_ptr<Transformer> load_model(const ModelFiles& files, const LoadOptions& options) {
  const auto [config, generation_config, weights] = open_checkpoint(files, options);
  std::unique_ptr<Transformer> model = load_stored_model(config, *weights, generation_config);
  if (holds_adapter(files)) load_adapter(*model, files);
  return model;
}

std::unique_ptr<Transformer> load_model(std::string_view model, const LoadOptions& options) {
  return load_model(*open_model_files(model, {.parts = ModelParts::weights}), options);
}

}  // namespace weft
