#include "weft/generate/result.h"

#include <limits>

#include "io/json.h"

namespace weft {
namespace {

FinishReason read_reason(const Json& json) {
  for (const auto reason : {FinishReason::length, FinishReason::eos, FinishReason::stop}) {
    if (json.as_string() == to_string(reason)) return reason;
  }
  json.reject(R"(must be "length", "eos" or "stop")");
}

}  // namespace

std::string_view to_string(FinishReason reason) {
  if (reason == FinishReason::length) return "length";
  return reason == FinishReason::eos ? "eos" : "stop";
}

std::string GenerationResult::to_json() const {
  Json rows = Json::array();
  for (const GenerationStep& step : steps) {
    rows.push_back(Json::object({{"position", step.position},
                                 {"token_id", step.token_id},
                                 {"probability", step.probability},
                                 {"logit", step.logit}}));
  }
  return Json::object({{"text", text},
                       {"prompt_len", prompt_len},
                       {"tokens", tokens},
                       {"steps", rows},
                       {"finish_reason", to_string(finish_reason)}})
      .dump();
}

GenerationResult GenerationResult::from_json(std::string_view text) {
  const Json json = Json::parse(text, "generation result");
  GenerationResult result{.text = json["text"].as_string(),
                          .prompt_len = json["prompt_len"].as<int64_t>(),
                          .tokens = json["tokens"].as<std::vector<int32_t>>(),
                          .finish_reason = read_reason(json["finish_reason"])};
  const float not_finite = std::numeric_limits<float>::quiet_NaN();
  const Json rows = json["steps"];
  for (const Json& row : rows.items()) {
    result.steps.push_back({.position = row["position"].as<int64_t>(),
                            .token_id = row["token_id"].as<int32_t>(),
                            .probability = row["probability"].value_or(not_finite),
                            .logit = row["logit"].value_or(not_finite)});
  }
  return result;
}

}  // namespace weft
