#include "weft/models/llama.h"

#include <algorithm>
#include <functional>

#include "core/fail.h"
#include "core/rounding.h"
#include "models/common.h"
#include "models/llama_variants.h"
#include "models/sublayers.h"
#include "weft/ops/dropout.h"

namespace weft {
namespace {

constexpr const char* llama_prefix = "model.";

void fill_in_sizes(LlamaConfig& config) {
  const std::string& name = config.architecture;
  check_sizes(name, {{"vocabulary", config.vocab_size},
                     {"context", config.context_length},
                     {"width", config.width},
                     {"layer count", config.layers},
                     {"head count", config.heads}});
  if (config.head_size == 0 && config.width % config.heads != 0) {
    fail<ArgumentError>(name, "{} heads do not divide the width of {}", config.heads, config.width);
  }
  if (config.head_size == 0) config.head_size = config.width / config.heads;
  if (config.kv_heads == 0) config.kv_heads = config.heads;
  if (config.inner_width == 0) config.inner_width = round_up(8 * config.width / 3, 32);
  if (config.rope.size == 0) config.rope.size = config.head_size;
  check_sizes(name, {{"head size", config.head_size},
                     {"count of key heads", config.kv_heads},
                     {"inner width", config.inner_width}});
}

// Only what transformers can describe is allowed, so every model can be saved.
LlamaConfig checked(LlamaConfig config) {
  const std::string& name = config.architecture;
  const LlamaVariant& variant = llama_variant(name);
  fill_in_sizes(config);
  if (config.heads % config.kv_heads != 0) {
    fail<ArgumentError>(name, "{} key heads do not divide {} heads", config.kv_heads, config.heads);
  }
  if (config.head_size % 2 != 0) {
    fail<ArgumentError>(name, "rotary heads need an even size, not {}", config.head_size);
  }
  if (config.rope.size != config.head_size || config.rope.layout != RopeLayout::halves) {
    fail<ArgumentError>(name, "the rope must turn whole heads, in halves");
  }
  if ((config.attention_bias && !variant.offers_attention_bias) ||
      (config.mlp_bias && !variant.offers_mlp_bias)) {
    fail<ArgumentError>(name, "this architecture has no such choice of biases");
  }
  if (!(config.norm_epsilon >= 0 && config.initial_deviation >= 0)) {
    fail<ArgumentError>(name, "the norm's epsilon and the initial deviation cannot be negative");
  }
  check_dropout(name, config.attention_dropout);
  check_dropout(name, config.residual_dropout);
  return config;
}

AttentionSpec attention_spec(const LlamaConfig& config) {
  const LlamaVariant& variant = llama_variant(config.architecture);
  return {.width = config.width,
          .heads = config.heads,
          .kv_heads = config.kv_heads,
          .head_size = config.head_size,
          .qkv_bias = config.attention_bias || variant.has_qkv_bias,
          .output_bias = config.attention_bias,
          .qk_norm = variant.has_qk_norm ? QkNorm::before_rope : QkNorm::none,
          .norm_epsilon = config.norm_epsilon,
          .deviation = config.initial_deviation,
          .output_deviation = residual_deviation(config.initial_deviation, config.layers)};
}

MlpSpec mlp_spec(const LlamaConfig& config) {
  return {.width = config.width,
          .inner_width = config.inner_width,
          .activation = config.activation,
          .bias = config.mlp_bias,
          .deviation = config.initial_deviation,
          .output_deviation = residual_deviation(config.initial_deviation, config.layers)};
}

nn::RMSNorm make_norm(const WeightSource& weights, const std::string& path,
                      const LlamaConfig& config) {
  return make_rms_norm(weights, path, config.width, config.norm_epsilon);
}

Tensor make_table(const WeightSource& weights, const std::string& name, const LlamaConfig& config) {
  return weights.get({name, {config.vocab_size, config.width}, 0, config.initial_deviation});
}

}  // namespace

class Llama::Block : public nn::Module {
 public:
  Block(const LlamaConfig& config, const Rope& rope, int64_t index, const std::string& path,
        const WeightSource& weights)
      : attention(attention_spec(config), rope, index, path + ".self_attn", weights),
        mlp(mlp_spec(config), path + ".mlp", weights),
        config_(config),
        norm1_(make_norm(weights, path + ".input_layernorm", config)),
        norm2_(make_norm(weights, path + ".post_attention_layernorm", config)) {
    add_child("input_layernorm", norm1_);
    add_child("self_attn", attention);
    add_child("post_attention_layernorm", norm2_);
    add_child("mlp", mlp);
  }

  Tensor forward(Tensor x, const ForwardOptions& pass) const {  // (B, T, C)
    const bool has_dropout = config_.attention_dropout > 0 || config_.residual_dropout > 0;
    if (has_dropout && drops_out(*this, pass)) return forward_with_dropout(x, pass);
    x = wanted_rows(attention(x, pass, {.norm = &norm1_, .residual = x}), pass);
    return mlp(x, {.norm = &norm2_, .residual = x});
  }

  RotaryAttention attention;
  GatedMlp mlp;

 private:
  Tensor forward_with_dropout(Tensor x, const ForwardOptions& pass) const {
    const SublayerCall call{
        .norm = &norm1_, .dtype = x.dtype(), .attention_dropout = config_.attention_dropout};
    x = dropout(attention(x, pass, call), config_.residual_dropout, x);
    return dropout(mlp(x, {.norm = &norm2_, .dtype = x.dtype()}), config_.residual_dropout, x);
  }

  const LlamaConfig& config_;
  nn::RMSNorm norm1_, norm2_;
};

Llama::Llama(const LlamaConfig& config, const Device& device, uint64_t seed)
    : Llama(config, RandomWeights(seed, device)) {}

Llama::Llama(const LlamaConfig& config, const WeightSource& weights)
    : config_(checked(config)),
      rope_(make_rope(config_.rope, weights.device())),
      tokens_(make_table(weights, "embed_tokens.weight", config)),
      final_norm_(make_norm(weights, "norm", config)),
      head_(config.tied_head ? tokens_.weight : make_table(weights, "lm_head.weight", config)) {
  add_buffer("rope_turns", rope_.turns);
  add_child("embed_tokens", tokens_);
  for (int64_t i = 0; i < config.layers; ++i) {
    const std::string path = message("layers.{}", i);
    add_child(path,
              *blocks_.emplace_back(std::make_unique<Block>(config_, rope_, i, path, weights)));
  }
  add_child("norm", final_norm_);
  add_child("lm_head", head_);
}

Llama::~Llama() = default;

Tensor Llama::run_blocks(const Tensor& ids, const ForwardOptions& options) const {
  Tensor x = tokens_(ids);  // (B, T, C)
  if (config_.residual_dropout > 0 && drops_out(*this, options)) {
    x = dropout(x, config_.residual_dropout);
  }
  const auto block_at = [&](size_t i) {
    return std::bind_front(&Block::forward, blocks_[i].get());
  };
  return run_in_turn(blocks_.size(), block_at, x, options);
}

void Llama::set_dropout(double rate) {
  check_dropout(architecture(), rate);
  config_.attention_dropout = config_.residual_dropout = rate;
}

std::optional<KvLayout> Llama::cache_layout() const {
  const bool half = std::ranges::all_of(
      blocks_, [](const auto& block) { return block->attention.cache_dtype() == DType::f16; });
  return KvLayout{config_.layers, config_.kv_heads, config_.head_size,
                  half ? DType::f16 : DType::f32};
}

std::vector<NamedProjection> Llama::projections() const {
  std::vector<NamedProjection> all;
  for (const auto& block : blocks_) {
    block->attention.list_projections(llama_prefix, all);
    block->mlp.list_projections(llama_prefix, all);
  }
  return all;
}

std::vector<nn::NamedTensor> Llama::stored_tensors() const {
  return unstacked_parameters(*this, llama_prefix);
}

}  // namespace weft
