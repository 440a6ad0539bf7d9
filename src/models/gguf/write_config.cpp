#include <cmath>

#include "core/fail.h"
#include "models/gguf/config.h"
#include "weft/models/gpt2.h"
#include "weft/models/llama.h"

namespace weft::gguf {
namespace {

/// Sets one architecture's keys, in the types that llama.cpp insists on.
class SettingsWriter {
 public:
  SettingsWriter(GgufMetadata& metadata, std::string architecture)
      : metadata_(metadata), architecture_(std::move(architecture)) {
    metadata.set("general.architecture", architecture_);
  }

  const std::string& architecture() const { return architecture_; }
  void set(std::string_view key, GgufValue value) {
    metadata_.set(message("{}.{}", architecture_, key), std::move(value));
  }
  void size(std::string_view key, int64_t value) { set(key, static_cast<uint32_t>(value)); }
  void real(std::string_view key, double value) { set(key, static_cast<float>(value)); }

  template <class Config>
  void sizes(const Config& config, int64_t inner_width) {
    size("vocab_size", config.vocab_size);
    size("context_length", config.context_length);
    size("embedding_length", config.width);
    size("feed_forward_length", inner_width);
    size("block_count", config.layers);
    size("attention.head_count", config.heads);
  }

  void require(bool is_usual, std::string_view field) const {
    if (is_usual) return;
    fail<UnsupportedError>(metadata_.source(), "GGUF's {} has no way to hold this model's '{}'",
                           architecture_, field);
  }

 private:
  GgufMetadata& metadata_;
  std::string architecture_;
};

void write_gpt2(const Gpt2Config& config, SettingsWriter settings) {
  settings.require(config.activation == Activation::gelu_tanh, "activation_function");
  settings.require(config.scale_by_head_size, "scale_attn_weights");
  settings.require(!config.scale_by_layer, "scale_attn_by_inverse_layer_idx");
  settings.sizes(config, config.inner_width.value_or(4 * config.width));
  settings.real("attention.layer_norm_epsilon", config.norm_epsilon);
}

Tensor write_rope(const RopeConfig& rope, SettingsWriter& settings) {
  settings.size("rope.dimension_count", rope.size);
  settings.real("rope.freq_base", rope.base);
  const bool is_yarn = rope.scaling == RopeScaling::yarn;
  const bool is_usual_yarn = is_yarn && rope.truncate && rope.slow_turns.value_or(1) == 1 &&
                             rope.fast_turns.value_or(32) == 32;
  const bool has_keys = is_usual_yarn || rope.scaling == RopeScaling::linear;
  if (has_keys) {
    settings.set("rope.scaling.type", is_yarn ? "yarn" : "linear");
    settings.real("rope.scaling.factor", rope.factor);
  }
  if (is_usual_yarn) settings.size("rope.scaling.original_context_length", rope.original_context);
  const double gain = make_rope(rope).scale / (is_usual_yarn ? yarn_gain(rope.factor) : 1);
  settings.require(is_usual_yarn || gain == 1, "rope_scaling");
  if (std::abs(gain - 1) > 1e-6) settings.real("rope.scaling.attn_factor", gain);

  // What no key describes, such as Llama 3's scaling, becomes a divisor for each pair.
  std::vector<double> divisors = rope.divisors;
  if (!has_keys && rope.scaling != RopeScaling::none) {
    divisors = rope_frequencies({.size = rope.size, .base = rope.base});
    const std::vector<double> scaled = rope_frequencies(rope);
    for (size_t i = 0; i < divisors.size(); ++i) divisors[i] /= scaled[i];
  }
  if (divisors.empty()) return {};
  settings.require(settings.architecture() == "llama", "rope_scaling");
  return Tensor::from(std::vector<float>(divisors.begin(), divisors.end()), {rope.size / 2});
}

Tensor write_llama(const LlamaConfig& config, SettingsWriter settings) {
  settings.require(config.activation == Activation::silu, "hidden_act");
  settings.require(!config.attention_bias || settings.architecture() == "llama", "attention_bias");
  const bool fills_width = config.heads * config.head_size == config.width;
  settings.require(fills_width || settings.architecture() != "qwen2", "head_dim");
  settings.sizes(config, config.inner_width);
  settings.size("attention.head_count_kv", config.kv_heads);
  settings.size("attention.key_length", config.head_size);
  settings.size("attention.value_length", config.head_size);
  settings.real("attention.layer_norm_rms_epsilon", config.norm_epsilon);
  return write_rope(config.rope, settings);
}

}  // namespace

Tensor write_config(const Transformer& model, GgufMetadata& metadata) {
  const std::string name = model.architecture();
  if (const auto* llama = dynamic_cast<const Llama*>(&model)) {
    return write_llama(llama->config(), {metadata, name == "mistral" ? "llama" : name});
  }
  const auto* gpt2 = dynamic_cast<const Gpt2*>(&model);
  if (gpt2 == nullptr) {
    fail<UnsupportedError>(metadata.source(), "GGUF has no architecture \"{}\"", name);
  }
  write_gpt2(gpt2->config(), {metadata, name});
  return {};
}

}  // namespace weft::gguf
