#pragma once

#include <memory>
#include <optional>

#include "weft/models/transformer.h"

namespace weft {

class WeightSource;

/// The defaults are GPT-2 124M's, apart from dropout, which is off.
struct Gpt2Config {
  int64_t vocab_size = 50257;
  int64_t context_length = 1024;
  int64_t width = 768;
  int64_t layers = 12;
  int64_t heads = 12;
  std::optional<int64_t> inner_width;  ///< of the MLP; default 4 × width
  Activation activation = Activation::gelu_tanh;
  double norm_epsilon = 1e-5;
  bool scale_by_head_size = true;  ///< divides attention scores by √D
  bool scale_by_layer = false;     ///< divides them by the layer's number, counted from 1
  bool tied_head = true;           ///< the head is the token embedding

  // In training mode only.
  double embedding_dropout = 0;
  double attention_dropout = 0;
  double residual_dropout = 0;

  /// The standard deviation of new matrices; divided by √(2 × layers) for residual projections.
  double initial_deviation = 0.02;

  bool operator==(const Gpt2Config&) const = default;
};

/// GPT-2 (Radford et al., 2019). Its parameters have transformers' names, without "transformer.".
class Gpt2 final : public Transformer {
 public:
  /// A new model in f32, ready to train. A seed gives the same weights on every device.
  explicit Gpt2(const Gpt2Config& config, const Device& device = Device::cpu(), uint64_t seed = 0);
  ~Gpt2() override;

  const Gpt2Config& config() const { return config_; }
  /// Sets all three rates of the config.
  void set_dropout(double rate) override;

  std::string architecture() const override { return "gpt2"; }
  int64_t context_length() const override { return config_.context_length; }
  int64_t vocab_size() const override { return config_.vocab_size; }
  std::optional<KvLayout> cache_layout() const override;
  std::vector<NamedProjection> projections() const override;
  std::string config_json() const override;
  std::vector<nn::NamedTensor> stored_tensors() const override;

  // For the library's own use.
  Gpt2(const Gpt2Config& config, const WeightSource& weights);

 private:
  class Block;

  Tensor run_blocks(const Tensor& ids, const ForwardOptions& options) const override;
  const nn::Norm& final_norm() const override { return final_norm_; }
  const nn::Linear& head() const override { return head_; }

  Gpt2Config config_;
  nn::Embedding tokens_, positions_;
  std::vector<std::unique_ptr<Block>> blocks_;
  nn::LayerNorm final_norm_;
  nn::Linear head_;
};

}  // namespace weft
