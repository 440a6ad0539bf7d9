#include "models/own_config.h"

#include "core/fail.h"

namespace weft {
namespace {

constexpr int64_t format_version = 1;

}  // namespace

Json own_config(std::string_view architecture, const ModelSizes& sizes) {
  return Json::object({{"model_type", architecture},
                       {"format_version", format_version},
                       {"vocab_size", sizes.vocab_size},
                       {"max_position_embeddings", sizes.context_length},
                       {"hidden_size", sizes.width},
                       {"num_hidden_layers", sizes.layers},
                       {"num_attention_heads", sizes.heads}});
}

ModelSizes read_own_sizes(const Json& config) {
  if (const auto version = config["format_version"].as<int64_t>(); version != format_version) {
    fail<UnsupportedError>(config.source(), "'format_version' is {}, and this Weft reads only {}",
                           version, format_version);
  }
  return {.vocab_size = config["vocab_size"].as<int64_t>(),
          .context_length = config["max_position_embeddings"].as<int64_t>(),
          .width = config["hidden_size"].as<int64_t>(),
          .layers = config["num_hidden_layers"].as<int64_t>(),
          .heads = config["num_attention_heads"].as<int64_t>()};
}

Json setting_value(const std::string& text) {
  try {
    return Json::parse(text.starts_with('.') ? "0" + text : text, "setting");
  } catch (const FormatError&) {
    return text;
  }
}

}  // namespace weft
