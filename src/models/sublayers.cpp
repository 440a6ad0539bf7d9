#include "models/sublayers.h"

#include <algorithm>

#include "weft/ops/attention.h"
#include "weft/ops/layout.h"

namespace weft {
namespace {

Tensor gain(const WeightSource& weights, const std::string& path, int64_t width) {
  return weights.get({path + ".weight", {width}, 1});
}

StackSpec qkv_stack(const AttentionSpec& spec) {
  const int64_t kv_rows = spec.kv_heads * spec.head_size;
  return {.parts = {{"q", spec.heads * spec.head_size}, {"k", kv_rows}, {"v", kv_rows}},
          .in = spec.width,
          .bias = spec.qkv_bias,
          .deviation = spec.deviation};
}

}  // namespace

nn::RMSNorm make_rms_norm(const WeightSource& weights, const std::string& path, int64_t width,
                          double epsilon) {
  return nn::RMSNorm(gain(weights, path, width), epsilon);
}

void Sublayer::add_stack(const StackedLinear& stack) {
  for (const auto& [name, module] : stack.modules()) add_child(name, *module);
  projections_.insert(projections_.end(), stack.projections().begin(), stack.projections().end());
}

void Sublayer::list_projections(const std::string& prefix,
                                std::vector<NamedProjection>& list) const {
  for (const NamedProjection& part : projections_) list.emplace_back(part).name.insert(0, prefix);
}

RotaryAttention::RotaryAttention(const AttentionSpec& spec, const Rope& rope, int64_t layer,
                                 const std::string& path, const WeightSource& weights)
    : spec_(spec),
      rope_(rope),
      layer_(layer),
      qkv_(qkv_stack(spec), path, weights),
      output_({.parts = {{"o", spec.width}},
               .in = spec.heads * spec.head_size,
               .bias = spec.output_bias,
               .deviation = spec.output_deviation},
              path, weights) {
  add_stack(qkv_);
  add_stack(output_);
  if (spec.qk_norm == QkNorm::none) return;
  for (auto [name, norm] : {std::pair{"q_norm", &q_norm_}, std::pair{"k_norm", &k_norm_}}) {
    *norm = std::make_unique<nn::RMSNorm>(gain(weights, path + "." + name, spec.head_size),
                                          spec.norm_epsilon);
    add_child(name, **norm);
  }
}

Tensor RotaryAttention::operator()(const Tensor& x, const ForwardOptions& pass,
                                   const SublayerCall& call) const {
  return output_(flatten(attend(x, pass, call), 2),
                 {.residual = call.residual, .dtype = call.dtype});
}

Tensor RotaryAttention::attend(const Tensor& x, const ForwardOptions& pass,
                               const SublayerCall& call) const {
  Tensor packed;            // (B, T, H + 2 H_kv, D), with q and k already turned
  std::vector<Tensor> qkv;  // (B, T, H or H_kv, D)
  if (turns_packed_heads(x, pass)) {
    packed = rope(as_heads(qkv_(x, {.norm = call.norm})), pass.positions, rope_,
                  spec_.heads + spec_.kv_heads);
    qkv = split_sizes(packed, {spec_.heads, spec_.kv_heads, spec_.kv_heads}, 2);
  } else {
    for (const Tensor& part : qkv_.parts(x, {.norm = call.norm})) qkv.push_back(as_heads(part));
  }
  Tensor q = q_norm_ ? (*q_norm_)(qkv[0]) : qkv[0];
  Tensor k = k_norm_ ? (*k_norm_)(qkv[1]) : qkv[1];
  const Tensor& v = qkv[2];
  if (pass.cache != nullptr) {
    return cached_attention(q, k, v, pass.cache->layer(layer_), {},
                            packed.defined() ? Rope() : rope_);
  }
  if (!packed.defined()) {
    q = rope(q, pass.positions, rope_);
    k = rope(k, pass.positions, rope_);
  }
  AttentionOptions options{.causal = true, .key_mask = pass.mask};
  if (auto* weights = pass.trace.attention_weights) {
    weights->push_back(attention_weights(q, k, options));
  }
  options.dropout = call.attention_dropout;
  return q_norm_ ? attention(q, k, v, options) : packed_attention(packed, spec_.heads, options);
}

// One kernel then serves q and k. But decoding turns them for free, inside cached_attention.
bool RotaryAttention::turns_packed_heads(const Tensor& x, const ForwardOptions& pass) const {
  if (spec_.qk_norm != QkNorm::none) return spec_.qk_norm == QkNorm::after_rope;
  return pass.cache == nullptr || (x.size(1) > 1 && qkv_.modules().size() == 1);
}

Tensor RotaryAttention::as_heads(const Tensor& rows) const {
  return reshape(rows, {rows.size(0), rows.size(1), -1, spec_.head_size});
}

DType RotaryAttention::cache_dtype() const {
  const bool half = std::ranges::all_of(qkv_.projections(), [](const NamedProjection& part) {
    return has_half_cache(part.layer->weight.dtype());
  });
  return half ? DType::f16 : DType::f32;
}

GatedMlp::GatedMlp(const MlpSpec& spec, const std::string& path, const WeightSource& weights)
    : activation_(spec.activation),
      gate_up_({.parts = {{"gate", spec.inner_width}, {"up", spec.inner_width}},
                .in = spec.width,
                .bias = spec.bias,
                .deviation = spec.deviation},
               path, weights),
      down_({.parts = {{"down", spec.width}},
             .in = spec.inner_width,
             .bias = spec.bias,
             .deviation = spec.output_deviation},
            path, weights) {
  add_stack(gate_up_);
  add_stack(down_);
}

Tensor GatedMlp::operator()(const Tensor& x, const SublayerCall& call) const {
  const Tensor inner = gate_up_(x, {.norm = call.norm, .activation = activation_, .gated = true});
  return down_(inner, {.residual = call.residual, .dtype = call.dtype});
}

}  // namespace weft
