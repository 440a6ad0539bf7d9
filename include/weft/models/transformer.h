#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "weft/models/language_model.h"
#include "weft/nn/layers.h"

namespace weft {

/// What a pass keeps of its insides, for those who ask.
struct ForwardTrace {
  /// The residual stream (B, T, C) after the embeddings and after each block.
  std::vector<Tensor>* hidden_states = nullptr;
  /// Each block's probabilities (B, H, T, T). Not with a cache.
  std::vector<Tensor>* attention_weights = nullptr;
};

struct ForwardOptions {
  Tensor mask;               ///< (B, T): 0 hides a token from the others. Not with a cache
  Tensor positions;          ///< (B, T) or (T); default 0, 1, 2, … Not with a cache
  KvCache* cache = nullptr;  ///< the ids continue it and are added to it. Not differentiable
  ForwardTrace trace;
  /// Only the last position's result is wanted, so a model may return that alone, as (B, 1, C).
  bool last_only = false;
};

/// One of transformers' linear modules. A model may stack several in one layer, for speed.
struct NamedProjection {
  std::string name;  ///< such as "model.layers.0.self_attn.q_proj"
  nn::Linear* layer = nullptr;
  int64_t first_row = 0, rows = 0;  ///< its part of the layer's weight and bias
  bool stored_transposed = false;   ///< transformers holds the weight as (in, out)
};

/// The base of decoder-only transformers, which can be run, trained and saved.
class Transformer : public nn::Module, public LanguageModel {
 public:
  /// The name of the architecture: "model_type" in config.json.
  virtual std::string architecture() const = 0;

  /// The residual stream (B, T, C) after the last block, before the final norm.
  Tensor forward(const Tensor& ids, const ForwardOptions& options = {}) const;
  /// The final norm and the head: f32 logits (…, V) from any layer's hidden state (…, C).
  Tensor logits_from_hidden(const Tensor& hidden) const;

  Tensor logits(const Tensor& ids, const Tensor& mask = {}) const override;
  Tensor next_logits(const Tensor& ids, KvCache* cache = nullptr) const override;
  /// See ForwardTrace.
  std::vector<Tensor> hidden_states(const Tensor& ids, const Tensor& mask = {}) const;
  std::vector<Tensor> attention_weights(const Tensor& ids, const Tensor& mask = {}) const;

  /// The mean of token_losses() over the targets that are not negative. Neither function stores
  /// all the logits.
  Tensor loss(const Tensor& ids, const Tensor& targets) const;
  Tensor token_losses(const Tensor& ids, const Tensor& targets) const override;

  /// Sets the rate of every dropout, which acts in training mode. A model without dropout throws
  /// UnsupportedError for any rate but 0.
  virtual void set_dropout(double rate);
  /// Keeps only each block's input for backward, which computes the block again.
  void checkpoint_activations(bool enabled) { checkpoints_activations_ = enabled; }
  bool checkpoints_activations() const { return checkpoints_activations_; }
  /// Values from the last pass, such as a gate's, whose means a trainer logs beside the loss. They
  /// are on the model's device, and have the same names after every pass.
  virtual std::vector<nn::NamedTensor> metrics() const { return {}; }
  /// The same for values too costly for every step, from a pass of their own over ids (B, T). A
  /// training run logs them at each evaluation.
  virtual std::vector<nn::NamedTensor> diagnostics(const Tensor& /*ids*/) const { return {}; }

  Device device() const override { return head().weight.device(); }
  std::vector<int32_t> end_ids() const override { return end_ids_; }
  /// Throws IndexError for an id outside the vocabulary.
  void set_end_ids(std::vector<int32_t> ids);

  /// The blocks' projections, which adapters attach to. The head is not among them.
  virtual std::vector<NamedProjection> projections() const { return {}; }

  /// The text of transformers' config.json, without the end ids.
  virtual std::string config_json() const = 0;
  /// Views of the parameters, under the names and in the layouts that transformers stores them in.
  /// They keep their dtypes, quantized ones too. A tied head is left out.
  virtual std::vector<nn::NamedTensor> stored_tensors() const = 0;
  /// Writes config.json, generation_config.json and model.safetensors, which load_model() and
  /// transformers both load. Each file is replaced atomically. Quantized matrices become f32.
  void save(const std::filesystem::path& folder) const;

 protected:
  /// forward() for checked arguments. `options.positions` is always there, and the cache's step
  /// has begun.
  virtual Tensor run_blocks(const Tensor& ids, const ForwardOptions& options) const = 0;
  virtual const nn::Norm& final_norm() const = 0;
  virtual const nn::Linear& head() const = 0;

  using BlockFunction = std::function<Tensor(const Tensor& x, const ForwardOptions& options)>;
  /// block(x, options), checkpointed if the model is set so. Backward may then call it again.
  Tensor run_block(const BlockFunction& block, const Tensor& x,
                   const ForwardOptions& options) const;
  /// `count` blocks in turn, through run_block(), with their hidden states traced. Only the last is
  /// given `last_only`.
  Tensor run_in_turn(size_t count, const std::function<BlockFunction(size_t)>& block_at, Tensor x,
                     const ForwardOptions& options) const;

 private:
  void check_cache(const Tensor& ids, const ForwardOptions& options) const;

  std::vector<int32_t> end_ids_;
  bool checkpoints_activations_ = false;
};

}  // namespace weft
