#include "weft/models/gpt2.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/fail.h"
#include "models/common.h"
#include "models/weights.h"
#include "weft/ops/attention.h"
#include "weft/ops/dropout.h"
#include "weft/ops/layout.h"

namespace weft {
namespace {

Gpt2Config checked(const Gpt2Config& config) {
  check_sizes("gpt2", {{"vocabulary", config.vocab_size},
                       {"context", config.context_length},
                       {"width", config.width},
                       {"inner width", config.inner_width.value_or(1)},
                       {"layer count", config.layers},
                       {"head count", config.heads}});
  if (config.width % config.heads != 0) {
    fail<ArgumentError>("gpt2", "{} heads do not divide the width of {}", config.heads,
                        config.width);
  }
  if (!(config.norm_epsilon >= 0 && config.initial_deviation >= 0)) {
    fail<ArgumentError>("gpt2", "the norm's epsilon and the initial deviation cannot be negative");
  }
  check_dropout("gpt2", config.embedding_dropout);
  check_dropout("gpt2", config.attention_dropout);
  check_dropout("gpt2", config.residual_dropout);
  return config;
}

nn::LayerNorm make_norm(const WeightSource& weights, const std::string& name,
                        const Gpt2Config& config) {
  return nn::LayerNorm{weights.get({name + ".weight", {config.width}, 1}),
                       weights.get({name + ".bias", {config.width}}), config.norm_epsilon};
}

// GPT-2's files hold these matrices as (in, out).
nn::Linear make_linear(const WeightSource& weights, const std::string& name, int64_t in,
                       int64_t out, double deviation) {
  return nn::Linear{weights.get({name + ".weight", {out, in}, 0, deviation, true}),
                    weights.get({name + ".bias", {out}})};
}

Tensor make_table(const WeightSource& weights, const std::string& name, int64_t rows,
                  const Gpt2Config& config) {
  return weights.get({name + ".weight", {rows, config.width}, 0, config.initial_deviation});
}

int64_t inner_width(const Gpt2Config& config) {
  return config.inner_width.value_or(4 * config.width);
}

}  // namespace

class Gpt2::Block : public nn::Module {
 public:
  Block(const Gpt2Config& config, int64_t index, const std::string& path,
        const WeightSource& weights)
      : config_(config),
        index_(index),
        norm1_(make_norm(weights, path + ".ln_1", config)),
        qkv_(make_linear(weights, path + ".attn.c_attn", config.width, 3 * config.width,
                         config.initial_deviation)),
        project_(make_linear(weights, path + ".attn.c_proj", config.width, config.width,
                             residual_deviation(config.initial_deviation, config.layers))),
        norm2_(make_norm(weights, path + ".ln_2", config)),
        up_(make_linear(weights, path + ".mlp.c_fc", config.width, inner_width(config),
                        config.initial_deviation)),
        down_(make_linear(weights, path + ".mlp.c_proj", inner_width(config), config.width,
                          residual_deviation(config.initial_deviation, config.layers))) {
    add_child("ln_1", norm1_);
    add_child("attn.c_attn", qkv_);
    add_child("attn.c_proj", project_);
    add_child("ln_2", norm2_);
    add_child("mlp.c_fc", up_);
    add_child("mlp.c_proj", down_);
  }

  Tensor forward(Tensor x, const ForwardOptions& pass) const {  // (B, T, C)
    const Tensor heads = attend(qkv_(x, {.norm = &norm1_}), pass);
    x = add_to(wanted_rows(x, pass), project_, wanted_rows(heads, pass), pass);
    return add_to(x, down_, up_(x, {.norm = &norm2_, .activation = config_.activation}), pass);
  }

  DType weight_dtype() const { return qkv_.weight.dtype(); }

 private:
  Tensor attend(const Tensor& qkv, const ForwardOptions& pass) const {  // (B, T, 3 C)
    const int64_t heads = config_.heads;
    const Tensor packed = reshape(qkv, {qkv.size(0), qkv.size(1), 3 * heads, -1});
    const auto part = [&](int64_t i) { return slice(packed, 2, i * heads, (i + 1) * heads); };
    if (pass.cache != nullptr) {
      const PagedKv cache = pass.cache->layer(index_);
      return flatten(cached_attention(part(0), part(1), part(2), cache, scale()), 2);
    }
    AttentionOptions options{.causal = true, .key_mask = pass.mask, .scale = scale()};
    if (auto* weights = pass.trace.attention_weights) {
      weights->push_back(weft::attention_weights(part(0), part(1), options));
    }
    if (drops_out(*this, pass)) options.dropout = config_.attention_dropout;
    return flatten(packed_attention(packed, heads, options), 2);  // (B, T, C)
  }

  double scale() const {
    const int64_t head_size = config_.width / config_.heads;
    const double by_size = config_.scale_by_head_size ? std::sqrt(head_size) : 1;
    return 1 / (by_size * static_cast<double>(config_.scale_by_layer ? index_ + 1 : 1));
  }

  // x + dropout(layer(input))
  Tensor add_to(const Tensor& x, const nn::Linear& layer, const Tensor& input,
                const ForwardOptions& pass) const {
    const double rate = config_.residual_dropout;
    if (rate == 0 || !drops_out(*this, pass)) return layer(input, {.residual = x});
    return dropout(layer(input), rate, x);
  }

  const Gpt2Config& config_;
  int64_t index_;
  nn::LayerNorm norm1_;
  nn::Linear qkv_, project_;
  nn::LayerNorm norm2_;
  nn::Linear up_, down_;
};

Gpt2::Gpt2(const Gpt2Config& config, const Device& device, uint64_t seed)
    : Gpt2(config, RandomWeights(seed, device)) {}

Gpt2::Gpt2(const Gpt2Config& config, const WeightSource& weights)
    : config_(checked(config)),
      tokens_(make_table(weights, "wte", config.vocab_size, config)),
      positions_(make_table(weights, "wpe", config.context_length, config)),
      final_norm_(make_norm(weights, "ln_f", config)),
      head_(config.tied_head ? tokens_.weight
                             : make_table(weights, "lm_head", config.vocab_size, config)) {
  add_child("wte", tokens_);
  add_child("wpe", positions_);
  for (int64_t i = 0; i < config.layers; ++i) {
    const std::string path = message("h.{}", i);
    add_child(path, *blocks_.emplace_back(std::make_unique<Block>(config_, i, path, weights)));
  }
  add_child("ln_f", final_norm_);
  add_child("lm_head", head_);
}

Gpt2::~Gpt2() = default;

Tensor Gpt2::run_blocks(const Tensor& ids, const ForwardOptions& options) const {
  Tensor x = tokens_(ids, {.residual = positions_(options.positions)});  // (B, T, C)
  if (config_.embedding_dropout > 0 && drops_out(*this, options)) {
    x = dropout(x, config_.embedding_dropout);
  }
  const auto block_at = [&](size_t i) {
    return std::bind_front(&Block::forward, blocks_[i].get());
  };
  return run_in_turn(blocks_.size(), block_at, x, options);
}

void Gpt2::set_dropout(double rate) {
  check_dropout("gpt2", rate);
  config_.embedding_dropout = config_.attention_dropout = config_.residual_dropout = rate;
}

std::vector<NamedProjection> Gpt2::projections() const {
  std::vector<NamedProjection> all;
  for (size_t i = 0; i < blocks_.size(); ++i) {
    for (const auto& [name, child] : blocks_[i]->children()) {
      if (auto* layer = dynamic_cast<nn::Linear*>(child)) {
        all.push_back(
            {message("transformer.h.{}.{}", i, name), layer, 0, layer->weight.size(0), true});
      }
    }
  }
  return all;
}

std::optional<KvLayout> Gpt2::cache_layout() const {
  const bool half = std::ranges::all_of(
      blocks_, [](const auto& block) { return has_half_cache(block->weight_dtype()); });
  return KvLayout{config_.layers, config_.heads, config_.width / config_.heads,
                  half ? DType::f16 : DType::f32};
}

}  // namespace weft
