// The Llama family as transformers stores it.
#include <algorithm>

#include "models/architectures.h"
#include "models/common.h"
#include "models/llama_variants.h"
#include "models/rope_json.h"
#include "models/weights.h"
#include "weft/models/llama.h"

namespace weft {
namespace {

// A window that covers the whole context changes nothing.
void refuse_sliding_window(const Json& json, const LlamaConfig& config) {
  constexpr int64_t default_window = 4096, default_full_layers = 28;
  const bool is_mistral = config.architecture == "mistral";
  const bool is_qwen = config.architecture.starts_with("qwen");
  if (!is_mistral && !(is_qwen && json["use_sliding_window"].value_or(false))) return;
  const int64_t window = json.contains("sliding_window")
                             ? json["sliding_window"].value_or(config.context_length)
                             : default_window;
  bool is_used =
      is_mistral || json["max_window_layers"].value_or(default_full_layers) < config.layers;
  if (const Json types = json["layer_types"]; is_qwen && !types.is_null()) {
    is_used = std::ranges::any_of(
        types.items(), [](const Json& type) { return type.as_string() != "full_attention"; });
  }
  if (is_used && window < config.context_length) {
    refuse_field(json, "sliding_window", message("attention over only the last {} tokens", window));
  }
}

// Qwen's own advice is to add YaRN to a config and leave its length as it was.
int64_t reachable_context(const LlamaConfig& config) {
  if (config.rope.scaling != RopeScaling::yarn) return config.context_length;
  const double reach = config.rope.factor * static_cast<double>(config.rope.original_context);
  const bool is_longer = reach > static_cast<double>(config.context_length) && reach <= 0x1p28;
  return is_longer ? static_cast<int64_t>(reach) : config.context_length;
}

// The defaults are transformers'. 'pretraining_tp' only reorders sums.
LlamaConfig read_llama_config(const Json& json) {
  const LlamaVariant& variant = llama_variant(json["model_type"].as_string());
  LlamaConfig config{
      .architecture = std::string(variant.name),
      .vocab_size = json["vocab_size"].as<int64_t>(),
      .context_length = json["max_position_embeddings"].value_or(variant.default_context),
      .width = json["hidden_size"].as<int64_t>(),
      .layers = json["num_hidden_layers"].as<int64_t>(),
      .heads = json["num_attention_heads"].as<int64_t>(),
      .kv_heads = json["num_key_value_heads"].value_or(int64_t{0}),
      .head_size = json["head_dim"].value_or(variant.default_head_size),
      .inner_width = json["intermediate_size"].as<int64_t>(),
      .activation = read_activation(json, "hidden_act", "silu"),
      .norm_epsilon = json["rms_norm_eps"].value_or(1e-6),
      .attention_bias = variant.offers_attention_bias && json["attention_bias"].value_or(false),
      .mlp_bias = variant.offers_mlp_bias && json["mlp_bias"].value_or(false),
      .tied_head = json["tie_word_embeddings"].value_or(false),
      .begin_id = json["bos_token_id"].as_optional<int32_t>(),
      .attention_dropout = json["attention_dropout"].value_or(0.0),
      .initial_deviation = json["initializer_range"].value_or(0.02)};
  config.rope = read_rope(json, config.context_length);
  config.context_length = reachable_context(config);
  refuse_sliding_window(json, config);
  return config;
}

// GGUF files hold Llama 3's scaling as a tensor.
void read_divisors(const StoredWeights& weights, RopeConfig& rope) {
  const TensorInfo* info = weights.find("rope_freqs.weight");
  if (info == nullptr) return;
  rope.divisors = weights.values_of("rope_freqs.weight", info->shape.numel());
}

}  // namespace

std::unique_ptr<Transformer> load_llama(const Json& json, StoredWeights& weights) {
  LlamaConfig config = read_llama_config(json);
  weights.allow_prefix("model.");
  read_divisors(weights, config.rope);
  config.tied_head = config.tied_head && weights.tie("embed_tokens.weight", "lm_head.weight");
  auto model = std::make_unique<Llama>(config, weights);
  weights.check_unused("layers.", {"rotary_emb.inv_freq"});
  return model;
}

std::unique_ptr<Transformer> create_llama(std::string_view architecture, const ModelSizes& sizes,
                                          const Device& device, uint64_t seed) {
  const LlamaConfig config{.architecture = std::string(architecture),
                           .vocab_size = sizes.vocab_size,
                           .context_length = sizes.context_length,
                           .width = sizes.width,
                           .layers = sizes.layers,
                           .heads = sizes.heads};
  return std::make_unique<Llama>(config, device, seed);
}

std::string Llama::config_json() const {
  const LlamaVariant& variant = llama_variant(config_.architecture);
  Json json = Json::object({{"architectures", Json::array({variant.class_name})},
                            {"model_type", variant.name},
                            {"dtype", "float32"},  // holds any mixture of stored dtypes
                            {"vocab_size", config_.vocab_size},
                            {"max_position_embeddings", config_.context_length},
                            {"hidden_size", config_.width},
                            {"num_hidden_layers", config_.layers},
                            {"num_attention_heads", config_.heads},
                            {"num_key_value_heads", config_.kv_heads},
                            {"head_dim", config_.head_size},
                            {"intermediate_size", config_.inner_width},
                            {"hidden_act", activation_name(config_.activation)},
                            {"rms_norm_eps", config_.norm_epsilon},
                            {"tie_word_embeddings", config_.tied_head},
                            {"attention_dropout", config_.attention_dropout},
                            {"initializer_range", config_.initial_deviation},
                            {"bos_token_id", config_.begin_id}});
  if (variant.offers_attention_bias) json.set("attention_bias", config_.attention_bias);
  if (variant.offers_mlp_bias) json.set("mlp_bias", config_.mlp_bias);
  if (variant.name == "mistral") json.set("sliding_window", nullptr);
  write_rope(json, config_.rope, config_.context_length);
  return json.dump();
}

}  // namespace weft
