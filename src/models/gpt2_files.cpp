// GPT-2 as transformers stores it.
#include "models/architectures.h"
#include "models/common.h"
#include "models/weights.h"
#include "weft/models/gpt2.h"
#include "weft/ops/layout.h"

namespace weft {
namespace {

constexpr const char* gpt2_prefix = "transformer.";

// The defaults are transformers'. 'reorder_and_upcast_attn' asks for f32 sums, which Weft always
// has.
Gpt2Config read_gpt2_config(const Json& json) {
  const Gpt2Config base;
  const auto size = [&](std::string_view field, std::string_view synonym, int64_t fallback) {
    return json[synonym].value_or(json[field].value_or(fallback));
  };
  return {.vocab_size = json["vocab_size"].value_or(base.vocab_size),
          .context_length = size("n_positions", "max_position_embeddings", base.context_length),
          .width = size("n_embd", "hidden_size", base.width),
          .layers = size("n_layer", "num_hidden_layers", base.layers),
          .heads = size("n_head", "num_attention_heads", base.heads),
          .inner_width = json["n_inner"].as_optional<int64_t>(),
          .activation = read_activation(json, "activation_function", "gelu_new"),
          .norm_epsilon = json["layer_norm_epsilon"].value_or(base.norm_epsilon),
          .scale_by_head_size = json["scale_attn_weights"].value_or(true),
          .scale_by_layer = json["scale_attn_by_inverse_layer_idx"].value_or(false),
          .tied_head = json["tie_word_embeddings"].value_or(true),
          .embedding_dropout = json["embd_pdrop"].value_or(0.1),
          .attention_dropout = json["attn_pdrop"].value_or(0.1),
          .residual_dropout = json["resid_pdrop"].value_or(0.1),
          .initial_deviation = json["initializer_range"].value_or(base.initial_deviation)};
}

}  // namespace

std::unique_ptr<Transformer> load_gpt2(const Json& config, StoredWeights& weights) {
  Gpt2Config sizes = read_gpt2_config(config);
  weights.allow_prefix(gpt2_prefix);
  sizes.tied_head = sizes.tied_head && weights.tie("wte.weight", "lm_head.weight");
  auto model = std::make_unique<Gpt2>(sizes, weights);
  weights.check_unused("h.", {".attn.bias", ".attn.masked_bias"});  // saved causal masks
  return model;
}

std::unique_ptr<Transformer> create_gpt2(std::string_view /*architecture*/, const ModelSizes& sizes,
                                         const Device& device, uint64_t seed) {
  const Gpt2Config config{.vocab_size = sizes.vocab_size,
                          .context_length = sizes.context_length,
                          .width = sizes.width,
                          .layers = sizes.layers,
                          .heads = sizes.heads};
  return std::make_unique<Gpt2>(config, device, seed);
}

std::string Gpt2::config_json() const {
  const std::vector<int32_t> ends = end_ids();  // GPT-2 starts a text with the token that ends one
  return Json::object({{"architectures", Json::array({"GPT2LMHeadModel"})},
                       {"model_type", architecture()},
                       {"dtype", "float32"},  // holds any mixture of stored dtypes
                       {"vocab_size", config_.vocab_size},
                       {"n_positions", config_.context_length},
                       {"n_embd", config_.width},
                       {"n_layer", config_.layers},
                       {"n_head", config_.heads},
                       {"n_inner", config_.inner_width},
                       {"activation_function", activation_name(config_.activation)},
                       {"layer_norm_epsilon", config_.norm_epsilon},
                       {"scale_attn_weights", config_.scale_by_head_size},
                       {"scale_attn_by_inverse_layer_idx", config_.scale_by_layer},
                       {"tie_word_embeddings", config_.tied_head},
                       {"embd_pdrop", config_.embedding_dropout},
                       {"attn_pdrop", config_.attention_dropout},
                       {"resid_pdrop", config_.residual_dropout},
                       {"initializer_range", config_.initial_deviation},
                       {"bos_token_id", ends.empty() ? Json() : Json(ends.front())}})
      .dump();
}

std::vector<nn::NamedTensor> Gpt2::stored_tensors() const {
  std::vector<nn::NamedTensor> tensors = named_parameters();
  for (auto& [name, tensor] : tensors) {
    if (name.starts_with("h.") && tensor.rank() == 2) tensor = transpose(tensor);
    if (!name.starts_with("lm_head.")) name.insert(0, gpt2_prefix);
  }
  return tensors;
}

}  // namespace weft
