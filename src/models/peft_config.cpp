#include "models/peft_config.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/fail.h"

namespace weft {
namespace {

constexpr size_t most_overrides = 4096;
constexpr int64_t default_rank = 8;
constexpr double default_alpha = 8;

constexpr std::pair<std::string_view, std::string_view> lacking[] = {
    {"use_dora", "DoRA"},
    {"modules_to_save", "whole modules in place of the base's"},
    {"lora_bias", "biases in the adapter"},
    {"trainable_token_indices", "trained embeddings"},
    {"layer_replication", "repeated layers"},
    {"target_parameters", "adapters on bare parameters"},
    {"use_qalora", "QA-LoRA"},
    {"alora_invocation_tokens", "activated LoRA"}};

// Those that are read below, and those that leave a trained adapter's maths alone.
constexpr std::string_view understood[] = {
    "target_modules", "exclude_modules",    "layers_to_transform", "layers_pattern",
    "rank_pattern",   "alpha_pattern",      "use_rslora",          "init_lora_weights",
    "fan_in_fan_out", "inference_mode",     "auto_mapping",        "eva_config",
    "runtime_config", "ensure_weight_tying"};

// The others, such as PiSSA, change the base's weights as they start.
constexpr std::string_view plain_starts[] = {"gaussian", "eva", "orthogonal"};

[[noreturn]] void refuse(const Json& field, std::string_view feature) {
  fail<UnsupportedError>(field.source(), "'{}' asks for {}, which Weft lacks", field.field(),
                         feature);
}

bool is_switched_on(const Json& value) {
  if (value.is_array()) return !value.items().empty();
  if (value.is_object()) return !value.members().empty();
  return value.is_bool() && value.as<bool>();
}

void refuse_other_methods(const Json& json) {
  const auto expect = [&](std::string_view key, const char* plain) {
    if (json[key].value_or(plain) != plain) refuse(json[key], json[key].dump());
  };
  expect("peft_type", "LORA");
  expect("task_type", "CAUSAL_LM");
  if (json["bias"].value_or("none") != "none") refuse(json["bias"], "trained biases");
  if (const Json start = json["init_lora_weights"];
      start.is_string() && std::ranges::count(plain_starts, start.as_string()) == 0) {
    refuse(start, message("a base changed by {}", start.dump()));
  }
  for (const auto& [key, feature] : lacking) {
    if (is_switched_on(json[key])) refuse(json[key], feature);
  }
  for (const auto& [key, value] : json.members()) {
    if (is_switched_on(value) && std::ranges::count(understood, key) == 0) {
      refuse(json[key], "a variant of LoRA");
    }
  }
}

/// Matches a whole name.
text::Pattern compile(const Json& field, std::string_view prefix, std::string_view expression) {
  try {
    return text::Pattern(message("^{}(?:{})$", prefix, expression));
  } catch (const UnsupportedError&) {
    field.reject("is not a regular expression that Weft can read");
  }
}

bool matches(const text::Pattern& pattern, const Json& field, const std::string& module) {
  bool found = false;
  try {
    pattern.for_each_match(module, [&](size_t, size_t) { found = true; });
  } catch (const UnsupportedError&) {
    field.reject("takes too long to match");
  }
  return found;
}

/// `field` is a list of names, or a regular expression.
bool selects(const Json& field, const std::string& module) {
  if (field.is_null()) return false;
  if (field.is_string()) {
    const std::string& expression = field.as_string();
    return expression == "all-linear" || matches(compile(field, "", expression), field, module);
  }
  return std::ranges::any_of(
      field.items(), [&](const Json& name) { return names_module(name.as_string(), module); });
}

Json value_for(const auto& overrides, const std::string& module, const Json& fallback) {
  for (const auto& [pattern, value] : overrides) {
    if (matches(pattern, value, module)) return value;
  }
  return fallback;
}

}  // namespace

bool names_module(std::string_view target, std::string_view module) {
  return message(".{}", module).ends_with(message(".{}", target));
}

PeftConfig::PeftConfig(Json json) : json_(std::move(json)) {
  refuse_other_methods(json_);
  if (json_["target_modules"].is_null()) json_["target_modules"].reject("is missing");
  ranks_ = read_overrides(json_["rank_pattern"]);
  alphas_ = read_overrides(json_["alpha_pattern"]);
}

PeftConfig::Overrides PeftConfig::read_overrides(const Json& field) {
  Overrides overrides;
  if (field.is_null()) return overrides;
  if (field.members().size() > most_overrides) {
    field.reject(message("has more than {} entries", most_overrides));
  }
  for (const auto& [key, value] : field.members()) {
    overrides.emplace_back(compile(field[key], R"((?:.*\.)?)", key), field[key]);
  }
  return overrides;
}

bool PeftConfig::is_in_chosen_layer(const std::string& module) const {
  const Json layers = json_["layers_to_transform"];
  if (layers.is_null() || layers == Json::array()) return true;
  const size_t digit = module.find_first_of("0123456789");
  int64_t layer = -1;
  if (digit != std::string::npos) {
    std::from_chars(module.data() + digit, module.data() + module.size(), layer);
  }
  if (!layers.is_array()) return layers.as<int64_t>() == layer;
  return std::ranges::count(layers.as<std::vector<int64_t>>(), layer) > 0;
}

bool PeftConfig::targets(const std::string& module) const {
  const Json chosen = json_["target_modules"];
  if (selects(json_["exclude_modules"], module) || !selects(chosen, module)) return false;
  // A module that is listed by its whole name counts in any layer.
  return chosen.is_string() || std::ranges::count(chosen.items(), Json(module)) > 0 ||
         is_in_chosen_layer(module);
}

int64_t PeftConfig::rank(const std::string& module) const {
  const Json field = value_for(ranks_, module, json_["r"]);
  const int64_t rank = field.value_or(default_rank);
  if (rank < 1 || rank > INT32_MAX) field.reject("must be a positive rank");
  return rank;
}

double PeftConfig::alpha(const std::string& module) const {
  const Json field = value_for(alphas_, module, json_["lora_alpha"]);
  const bool is_stabilized = json_["use_rslora"].value_or(false);
  const double alpha =
      field.value_or(default_alpha) * (is_stabilized ? std::sqrt(rank(module)) : 1);
  if (!std::isfinite(static_cast<float>(alpha))) field.reject("is too large");
  return alpha;
}

double PeftConfig::dropout() const {
  const double rate = json_["lora_dropout"].value_or(0.0);
  if (rate < 0 || rate >= 1) json_["lora_dropout"].reject("must be from 0 to below 1");
  return rate;
}

}  // namespace weft
