#pragma once

#include <memory>
#include <optional>
#include <string>

#include "weft/models/transformer.h"
#include "weft/nn/norms.h"
#include "weft/ops/rope.h"

namespace weft {

class WeightSource;

/// A size that is left at 0 follows from the others.
struct LlamaConfig {
  /// "llama" or "mistral"; "qwen2", whose Q, K and V have biases; or "qwen3", which normalises each
  /// head of Q and K.
  std::string architecture = "llama";
  int64_t vocab_size = 32000;
  int64_t context_length = 2048;
  int64_t width = 4096;
  int64_t layers = 32;
  int64_t heads = 32;
  int64_t kv_heads = 0;     ///< divides the heads; default: as many as they
  int64_t head_size = 0;    ///< default width / heads
  int64_t inner_width = 0;  ///< of the MLP; default 8/3 × width, rounded up to a multiple of 32
  RopeConfig rope;          ///< over whole heads, in halves
  Activation activation = Activation::silu;
  double norm_epsilon = 1e-5;
  bool attention_bias = false;      ///< on Q, K, V and the output; for llama and qwen3
  bool mlp_bias = false;            ///< for llama
  bool tied_head = true;            ///< the head is the token embedding
  std::optional<int32_t> begin_id;  ///< only kept for config.json; the tokenizer adds it to a text

  // In training mode only.
  double attention_dropout = 0;
  double residual_dropout =
      0;  ///< on the embeddings too. transformers lacks it, so it is not saved

  /// The standard deviation of new matrices; divided by √(2 × layers) for residual projections.
  double initial_deviation = 0.02;

  bool operator==(const LlamaConfig&) const = default;
};

/// Llama (Touvron et al., 2023) and its relatives. Its parameters have transformers' names, without
/// "model.", except that it stacks matrices of one dtype as `qkv_proj` and `gate_up_proj`.
class Llama final : public Transformer {
 public:
  /// A new model in f32, ready to train. A seed gives the same weights on every device.
  explicit Llama(const LlamaConfig& config, const Device& device = Device::cpu(),
                 uint64_t seed = 0);
  ~Llama() override;

  /// With every size filled in.
  const LlamaConfig& config() const { return config_; }
  /// Sets both rates of the config.
  void set_dropout(double rate) override;

  std::string architecture() const override { return config_.architecture; }
  int64_t context_length() const override { return config_.context_length; }
  int64_t vocab_size() const override { return config_.vocab_size; }
  std::optional<KvLayout> cache_layout() const override;
  std::vector<NamedProjection> projections() const override;
  std::string config_json() const override;
  std::vector<nn::NamedTensor> stored_tensors() const override;

  // For the library's own use.
  Llama(const LlamaConfig& config, const WeightSource& weights);

 private:
  class Block;

  Tensor run_blocks(const Tensor& ids, const ForwardOptions& options) const override;
  const nn::Norm& final_norm() const override { return final_norm_; }
  const nn::Linear& head() const override { return head_; }

  LlamaConfig config_;
  Rope rope_;
  nn::Embedding tokens_;
  std::vector<std::unique_ptr<Block>> blocks_;
  nn::RMSNorm final_norm_;
  nn::Linear head_;
};

}  // namespace weft
