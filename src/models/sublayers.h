// The attention and the MLP of Llama-style blocks, under transformers' names. The caller decides
// what surrounds them: each takes an optional norm and residual, and fuses them with its products.
#pragma once

#include <optional>

#include "models/stacked_linear.h"
#include "weft/nn/norms.h"
#include "weft/ops/rope.h"

namespace weft {

/// The norm whose gain is `path`.weight.
nn::RMSNorm make_rms_norm(const WeightSource& weights, const std::string& path, int64_t width,
                          double epsilon);

struct SublayerCall {
  const nn::Norm* norm = nullptr;  ///< of the input
  Tensor residual;                 ///< added to the result
  std::optional<DType> dtype;      ///< of the result; see nn::LinearCall
  double attention_dropout = 0;    ///< on the probabilities; not with a cache
};

class Sublayer : public nn::Module {
 public:
  /// Appends its projections, as `prefix` and then its path: "model." "layers.0.mlp" ".up_proj".
  void list_projections(const std::string& prefix, std::vector<NamedProjection>& list) const;

 protected:
  void add_stack(const StackedLinear& stack);

 private:
  std::vector<NamedProjection> projections_;
};

/// An RMS norm over each head of Q and K, with one gain for each of the two.
enum class QkNorm { none, before_rope, after_rope };

struct AttentionSpec {
  int64_t width, heads, kv_heads, head_size;
  bool qkv_bias = false, output_bias = false;
  QkNorm qk_norm = QkNorm::none;
  double norm_epsilon = 1e-5;
  double deviation = 0, output_deviation = 0;  ///< of new matrices
};

/// Causal grouped-query attention with rotary positions, and its output projection.
class RotaryAttention final : public Sublayer {
 public:
  /// `rope` must outlive it. `layer` is its place in a KV cache.
  RotaryAttention(const AttentionSpec& spec, const Rope& rope, int64_t layer,
                  const std::string& path, const WeightSource& weights);

  /// For x (B, T, C), in a pass that Transformer::forward() has prepared.
  Tensor operator()(const Tensor& x, const ForwardOptions& pass, const SublayerCall& call) const;

  /// f16 if the weights of Q, K and V are f16 or quantized, and otherwise f32.
  DType cache_dtype() const;

 private:
  Tensor attend(const Tensor& x, const ForwardOptions& pass, const SublayerCall& call) const;
  bool turns_packed_heads(const Tensor& x, const ForwardOptions& pass) const;
  Tensor as_heads(const Tensor& rows) const;

  AttentionSpec spec_;
  const Rope& rope_;
  int64_t layer_;
  StackedLinear qkv_, output_;
  std::unique_ptr<nn::RMSNorm> q_norm_, k_norm_;
};

struct MlpSpec {
  int64_t width, inner_width;
  Activation activation = Activation::silu;
  bool bias = false;
  double deviation = 0, output_deviation = 0;  ///< of new matrices
};

/// down(activation(gate(x)) * up(x)), which is SwiGLU by default.
class GatedMlp final : public Sublayer {
 public:
  GatedMlp(const MlpSpec& spec, const std::string& path, const WeightSource& weights);

  Tensor operator()(const Tensor& x, const SublayerCall& call) const;

 private:
  Activation activation_;
  StackedLinear gate_up_, down_;
};

}  // namespace weft
