#include "weft/generate/config.h"

#include <cmath>

#include "core/fail.h"
#include "io/json.h"
#include "io/text_file.h"

namespace weft {
namespace {

using Cause = GenerationError::Cause;

template <class T>
void require(bool holds, Cause cause, std::string_view rule, T value) {
  if (!holds) throw GenerationError(cause, message("{}, not {}", rule, value));
}

bool is_finite_and_positive(double value) { return std::isfinite(value) && value > 0; }

void validate_sampling(const Sampling& sampling) {
  const auto& [temperature, top_k, top_p, min_p, typical_p] = sampling;
  require(is_finite_and_positive(temperature), Cause::temperature,
          "a sampling temperature must be finite and positive", temperature);
  if (top_k) require(*top_k >= 1, Cause::top_k, "top-k must be at least 1", *top_k);
  require(top_p > 0 && top_p <= 1, Cause::top_p, "top-p must be in (0, 1]", top_p);
  require(min_p >= 0 && min_p <= 1, Cause::min_p, "min-p must be in [0, 1]", min_p);
  require(typical_p > 0 && typical_p <= 1, Cause::typical_p, "typical-p must be in (0, 1]",
          typical_p);
}

Json as_json(const Sampling& sampling) {
  return Json::object({{"temperature", sampling.temperature},
                       {"top_k", sampling.top_k},
                       {"top_p", sampling.top_p},
                       {"min_p", sampling.min_p},
                       {"typical_p", sampling.typical_p}});
}

Json as_json(const GenerationConfig& config) {
  return Json::object({{"max_tokens", config.max_tokens},
                       {"sampling", config.sampling ? as_json(*config.sampling) : Json()},
                       {"repetition_penalty", config.repetition_penalty},
                       {"seed", config.seed},
                       {"stop", config.stop},
                       {"end_ids", config.end_ids},
                       {"context", config.context}});
}

void refuse_unknown_fields(const Json& given, const Json& known) {
  for (const Json::Member& member : given.members()) {
    if (!known.contains(member.first)) given[member.first].reject("is not a setting");
  }
}

Sampling read_sampling(const Json& json) {
  const Sampling defaults;
  refuse_unknown_fields(json, as_json(defaults));
  return {.temperature = json["temperature"].value_or(defaults.temperature),
          .top_k = json["top_k"].as_optional<int64_t>(),
          .top_p = json["top_p"].value_or(defaults.top_p),
          .min_p = json["min_p"].value_or(defaults.min_p),
          .typical_p = json["typical_p"].value_or(defaults.typical_p)};
}

}  // namespace

std::optional<Sampling> choose_sampling(const SamplingChoice& choice) {
  const auto& [temperature, top_k, top_p, min_p, typical_p] = choice;
  const bool greedy = temperature ? *temperature == 0 : !(top_k || top_p || min_p || typical_p);
  const Sampling sampling{.temperature = greedy ? 1 : temperature.value_or(1),
                          .top_k = top_k,
                          .top_p = top_p.value_or(1),
                          .min_p = min_p.value_or(0),
                          .typical_p = typical_p.value_or(1)};
  validate_sampling(sampling);
  return greedy ? std::nullopt : std::optional(sampling);
}

void GenerationConfig::validate() const {
  require(max_tokens >= 0, Cause::max_tokens, "max tokens must be 0 or more", max_tokens);
  if (context) require(*context >= 1, Cause::context, "the context must be at least 1", *context);
  if (sampling) validate_sampling(*sampling);
  require(is_finite_and_positive(repetition_penalty), Cause::repetition_penalty,
          "the repetition penalty must be finite and positive", repetition_penalty);
  for (const std::string& text : stop) {
    if (text.empty()) throw GenerationError(Cause::stop, "a stop string is empty");
    if (!is_valid_utf8(text)) throw GenerationError(Cause::stop, "a stop string is not UTF-8");
  }
}

std::string GenerationConfig::to_json() const { return as_json(*this).dump(); }

GenerationConfig GenerationConfig::from_json(std::string_view text) {
  const Json json = Json::parse(text, "generation config");
  GenerationConfig config;
  refuse_unknown_fields(json, as_json(config));
  config.max_tokens = json["max_tokens"].value_or(config.max_tokens);
  if (!json["sampling"].is_null()) config.sampling = read_sampling(json["sampling"]);
  config.repetition_penalty = json["repetition_penalty"].value_or(config.repetition_penalty);
  config.seed = json["seed"].as_optional<uint64_t>();
  if (!json["stop"].is_null()) config.stop = json["stop"].as<std::vector<std::string>>();
  config.end_ids = json["end_ids"].as_optional<std::vector<int32_t>>();
  config.context = json["context"].as_optional<int64_t>();
  return config;
}

}  // namespace weft
