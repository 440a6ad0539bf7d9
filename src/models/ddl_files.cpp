// Deep Delta Learning's settings, as create_model() takes them and config.json holds them.
#include <algorithm>

#include "core/fail.h"
#include "models/architectures.h"
#include "models/ddl_variants.h"
#include "models/own_config.h"
#include "models/weights.h"

namespace weft {
namespace {

// In the order of the enumerators.
std::vector<std::string> names_of(nn::DeltaGate) { return {"linear", "two-layer"}; }
std::vector<std::string> names_of(nn::DeltaValue) { return {"sigmoid", "linear", "constant"}; }
std::vector<std::string> names_of(nn::DeltaMapping) { return {"k-map", "v-map"}; }
std::vector<std::string> names_of(ChannelCompressor) { return {"code", "paper"}; }

/// Calls visit(key, field) for each setting that the config's variant has.
template <class Config, class Visit>
void for_settings(Config& config, const Visit& visit) {
  const DdlVariant& variant = ddl_variant(config.variant);
  visit("inner_width", config.inner_width);
  visit("rope_base", config.rope_base);
  visit("rope_ratio", config.rope_ratio);
  visit("norm_epsilon", config.norm_epsilon);
  if (!variant.has_delta) return;
  visit("d_v", config.channels);
  visit("gate", config.delta.gate);
  visit("gate_width", config.delta.gate_width);
  visit("gate_hidden_bias", config.delta.gate_hidden_bias);
  visit("beta_init", config.delta.initial_beta);
  visit("value", config.delta.value);
  visit("mapping", config.delta.mapping);
  visit("k_epsilon", config.delta.epsilon);
  if (variant.convolves_tokens()) visit("taps", config.taps);
  if (variant.compression == Compression::channels) visit("cc_form", config.channel_compressor);
}

template <class T>
void read(const Json& json, T& field) {
  if constexpr (std::is_enum_v<T>) {
    const std::vector<std::string> names = names_of(field);
    const auto found = std::ranges::find(names, json.as_string());
    if (found == names.end()) {
      json.reject(message("must be one of {}, not {}", Json(names).dump(), json.dump()));
    }
    field = static_cast<T>(found - names.begin());
  } else {
    field = json.as<T>();
    // In a DdlConfig a size of 0 asks for the default.
    if (std::is_same_v<T, int64_t> && json.as<double>() == 0) json.reject("cannot be 0");
  }
}

template <class T>
void read(const Json& json, std::optional<T>& field) {
  read(json, field.emplace());
}

template <class T>
Json written(const T& field) {
  if constexpr (std::is_enum_v<T>) {
    return names_of(field)[static_cast<size_t>(field)];
  } else {
    return field;
  }
}

template <class T>
Json written(const std::optional<T>& field) {
  return written(*field);
}

void read_settings(const Json& settings, DdlConfig& config) {
  if (settings.is_null()) return;
  const std::vector<std::string> keys = ddl_settings(config.variant);
  for (const Json::Member& member : settings.members()) {
    if (std::ranges::find(keys, member.first) == keys.end()) {
      settings[member.first].reject(message("is not a setting of {}", config.variant));
    }
  }
  for_settings(config, [&](std::string_view key, auto& field) {
    if (settings.contains(key)) read(settings[key], field);
  });
}

/// Without its settings.
DdlConfig sized_config(std::string_view variant, const ModelSizes& sizes) {
  return {.variant = std::string(variant),
          .vocab_size = sizes.vocab_size,
          .context_length = sizes.context_length,
          .width = sizes.width,
          .layers = sizes.layers,
          .heads = sizes.heads};
}

DdlConfig read_config(const Json& json) {
  DdlConfig config =
      sized_config(json["variant"].value_or(json["model_type"].as_string()), read_own_sizes(json));
  config.dropout = json["dropout"].value_or(0.0);
  read_settings(json["settings"], config);
  return config;
}

}  // namespace

std::vector<std::string> ddl_settings(std::string_view architecture) {
  std::vector<std::string> keys;
  const DdlConfig config{.variant = std::string(architecture)};
  for_settings(config, [&](std::string_view key, const auto&) { keys.emplace_back(key); });
  return keys;
}

DdlConfig DdlConfig::from(std::string_view variant, const ModelSizes& sizes) {
  DdlConfig config = sized_config(variant, sizes);
  Json settings = Json::object();
  for (const auto& [key, text] : sizes.settings) settings.set(key, setting_value(text));
  try {
    // Parsed values name their source and key in errors.
    read_settings(Json::parse(settings.dump(), variant), config);
  } catch (const FormatError& error) {
    throw ArgumentError(error.what());
  }
  return config.checked();
}

std::unique_ptr<Transformer> create_ddl(std::string_view architecture, const ModelSizes& sizes,
                                        const Device& device, uint64_t seed) {
  return std::make_unique<Ddl>(DdlConfig::from(architecture, sizes), device, seed);
}

std::unique_ptr<Transformer> load_ddl(const Json& json, StoredWeights& weights) {
  weights.allow_prefix("model.");
  auto model = std::make_unique<Ddl>(read_config(json), weights);
  // Any other tensor would belong to another variant.
  weights.check_unused("", {});
  return model;
}

std::string Ddl::config_json() const {
  Json settings = Json::object();
  for_settings(config_,
               [&](std::string_view key, const auto& field) { settings.set(key, written(field)); });
  Json json = own_config(architecture(), {config_.vocab_size, config_.context_length, config_.width,
                                          config_.layers, config_.heads});
  json.set("dropout", config_.dropout).set("settings", settings);
  if (architecture() != config_.variant) json.set("variant", config_.variant);
  return json.dump();
}

}  // namespace weft
