#include <algorithm>
#include <cmath>
#include <set>

#include "core/fail.h"
#include "models/gguf/config.h"

namespace weft::gguf {
namespace {

/// The keys under one architecture's prefix. It notes which are read, so that none is ignored.
class SettingsReader {
 public:
  SettingsReader(const GgufMetadata& metadata, const std::string& architecture)
      : metadata_(metadata), prefix_(architecture + ".") {}

  GgufValue operator[](std::string_view key) {
    return metadata_[*read_.insert(prefix_ + std::string(key)).first];
  }
  int64_t size(std::string_view key, std::optional<int64_t> fallback = std::nullopt) {
    const GgufValue value = (*this)[key];
    if (value.is_null() && fallback) return *fallback;
    if (value.as<int32_t>() < 1) value.reject("must be at least 1");
    return value.as<int32_t>();
  }
  /// Nothing if the key is missing or 0.
  std::optional<float> positive(std::string_view key) {
    const GgufValue value = (*this)[key];
    const float number = value.value_or(0.0F);
    if (!std::isfinite(number) || number < 0) value.reject("must be a positive number");
    return number == 0 ? std::nullopt : std::optional(number);
  }

  [[noreturn]] void refuse(std::string_view key, std::string_view feature) const {
    fail<UnsupportedError>(metadata_.source(), "'{}{}' asks for {}, which Weft lacks", prefix_, key,
                           feature);
  }
  /// Refuses each key that was not read, unless it turns its feature off.
  void refuse_unread() const {
    constexpr std::string_view harmless[] = {"vocab_size", "tensor_data_layout", "pooling_type",
                                             "rope.scaling.finetuned"};
    for (const std::string& full_key : metadata_.keys()) {
      if (!full_key.starts_with(prefix_) || read_.contains(full_key)) continue;
      const std::string key = full_key.substr(prefix_.size());
      const GgufValue value = metadata_[full_key];
      const bool is_off = !value.is_string() && !value.is_array() && value.as<double>() == 0;
      if (is_off || std::ranges::count(harmless, key) > 0) continue;
      refuse(key, key.starts_with("expert_") ? "a mixture of experts" : "a variant of the model");
    }
  }

 private:
  const GgufMetadata& metadata_;
  std::string prefix_;
  std::set<std::string> read_;
};

/// Many files name only the end of a text, or only the end of a turn, so llama.cpp also stops at
/// these tokens.
std::vector<int64_t> read_end_ids(const GgufMetadata& metadata) {
  constexpr std::string_view end_tokens[] = {
      "<|eot_id|>",    "<|eom_id|>", "<|end_of_text|>", "<|im_end|>",
      "<|endoftext|>", "<|end|>",    "<end_of_turn>",   "<end_of_utterance>",
      "<|return|>",    "<|call|>",   "<EOT>",           "<\uFF5Cend\u2581of\u2581sentence\uFF5C>"};
  std::vector<int64_t> ids;
  for (const std::string_view role : {"eos", "eot", "eom"}) {
    const GgufValue id = metadata[message("tokenizer.ggml.{}_token_id", role)];
    if (!id.is_null()) ids.push_back(id.as<int64_t>());
  }
  const GgufValue vocabulary = metadata["tokenizer.ggml.tokens"];
  if (vocabulary.is_null()) return ids;
  const std::vector<std::string_view> tokens = vocabulary.as_strings();
  // In a character tokenizer that id is an ordinary character.
  constexpr size_t sentencepiece_eos = 2;
  if (!metadata.contains("tokenizer.ggml.eos_token_id") &&
      metadata["tokenizer.ggml.model"].value_or("") == "llama" &&
      tokens.size() > sentencepiece_eos && tokens[sentencepiece_eos].starts_with('<') &&
      tokens[sentencepiece_eos].ends_with('>')) {
    ids.push_back(sentencepiece_eos);
  }
  for (int64_t id = 0; id < std::ssize(tokens); ++id) {
    if (tokens[id].starts_with('<') && std::ranges::count(end_tokens, tokens[id]) > 0) {
      ids.push_back(id);
    }
  }
  return ids;
}

Json read_rope(SettingsReader& settings, int64_t context) {
  Json rope = Json::object({{"rope_type", "default"},
                            {"rope_theta", settings.positive("rope.freq_base").value_or(10000)}});
  const std::string type = settings["rope.scaling.type"].value_or("linear");
  if (type != "none" && type != "linear" && type != "yarn") {
    settings.refuse("rope.scaling.type", message("\"{}\" scaling", type));
  }
  const float old_factor = settings.positive("rope.scale_linear").value_or(1);
  const float factor = settings.positive("rope.scaling.factor").value_or(old_factor);
  const int64_t original = settings["rope.scaling.original_context_length"].value_or<int32_t>(0);
  const float gain = settings.positive("rope.scaling.attn_factor").value_or(1);
  if (type != "yarn" && gain != 1)
    settings.refuse("rope.scaling.attn_factor", "a gain without YaRN");
  if (type == "none" || (type == "linear" && factor == 1)) return rope;

  rope.set("rope_type", type).set("factor", factor);
  if (type == "linear") return rope;
  const auto given_gain = settings.positive("rope.scaling.yarn_attn_factor");
  rope.set("original_max_position_embeddings", original > 0 ? original : context)
      .set("attention_factor", gain * (given_gain ? *given_gain : yarn_gain(factor)))
      .set("beta_fast", settings.positive("rope.scaling.yarn_beta_fast").value_or(32))
      .set("beta_slow", settings.positive("rope.scaling.yarn_beta_slow").value_or(1));
  return rope;
}

void read_llama(const Gguf& file, SettingsReader& settings, Json& config) {
  const int64_t heads = settings.size("attention.head_count");
  const int64_t head_size =
      settings.size("attention.key_length", settings.size("embedding_length") / heads);
  if (settings.size("attention.value_length", head_size) != head_size) {
    settings.refuse("attention.value_length", "values of another size than the keys");
  }
  if (settings.size("rope.dimension_count", head_size) != head_size) {
    settings.refuse("rope.dimension_count", "rotating a part of each head");
  }
  config.set("intermediate_size", settings.size("feed_forward_length"))
      .set("num_key_value_heads", settings.size("attention.head_count_kv", heads))
      .set("head_dim", head_size)
      .set("rms_norm_eps", settings["attention.layer_norm_rms_epsilon"].as<float>())
      .set("attention_bias", file.find("blk.0.attn_output.bias") != nullptr)
      .set("mlp_bias", file.find("blk.0.ffn_down.bias") != nullptr)
      .set("rope_parameters", read_rope(settings, settings.size("context_length")));
}

}  // namespace

Json read_config(const Gguf& file) {
  const GgufMetadata& metadata = file.metadata();
  if (const std::string type = metadata["general.type"].value_or("model"); type != "model") {
    fail<UnsupportedError>(file.name(), "'general.type' is \"{}\", so this is not a model", type);
  }
  const auto architecture = metadata["general.architecture"].as<std::string>();
  constexpr std::string_view known[] = {"gpt2", "llama", "qwen2", "qwen3"};
  if (std::ranges::count(known, architecture) == 0) {
    fail<UnsupportedError>(file.name(),
                           "'general.architecture' is \"{}\", but from GGUF Weft runs "
                           "only: gpt2, llama, qwen2, qwen3",
                           architecture);
  }
  SettingsReader settings(metadata, architecture);
  const Shape embedding = file.info("token_embd.weight").shape;
  const int64_t context = settings.size("context_length");
  Json config = Json::object({{"model_type", architecture},
                              {"vocab_size", embedding.rank() > 0 ? embedding[0] : 1},
                              {"max_position_embeddings", context},
                              {"hidden_size", settings.size("embedding_length")},
                              {"num_hidden_layers", settings.size("block_count")},
                              {"num_attention_heads", settings.size("attention.head_count")},
                              {"tie_word_embeddings", file.find("output.weight") == nullptr},
                              {"eos_token_id", read_end_ids(metadata)}});
  if (architecture == "gpt2") {
    const int64_t heads = settings.size("attention.head_count");
    if (settings.size("attention.head_count_kv", heads) != heads) {
      settings.refuse("attention.head_count_kv", "GPT-2 with shared keys");
    }
    config.set("n_inner", settings.size("feed_forward_length"))
        .set("layer_norm_epsilon", settings["attention.layer_norm_epsilon"].as<float>());
  } else {
    read_llama(file, settings, config);
  }

  const auto window = settings["attention.sliding_window"].value_or<int64_t>(0);
  if (window > 0 && window < context)
    settings.refuse("attention.sliding_window", "a sliding window");
  if (!settings["attention.causal"].value_or(true)) {
    settings.refuse("attention.causal", "bidirectional attention");
  }
  settings.refuse_unread();
  // Parsed, so that errors about it name the file.
  return Json::parse(config.dump(), file.name());
}

}  // namespace weft::gguf
