#include "generation.h"

namespace weft::web {
namespace {

Task generate_text(Call& call) {
  const auto model = call.object<Model>(call["model"]);
  return stream_completion<TextGenerator>(call, *model, *model->network, token_json);
}

const Command generate_command("generate", generate_text);

}  // namespace

GenerationConfig generation_config(const Json& options, GenerationConfig defaults) {
  GenerationConfig config = std::move(defaults);
  config.max_tokens = options["maxTokens"].value_or(config.max_tokens);
  config.repetition_penalty = options["repetitionPenalty"].value_or(config.repetition_penalty);
  config.seed = options["seed"].as_optional<uint64_t>();
  config.stop = options["stop"].value_or(config.stop);
  config.end_ids = options["endIds"].as_optional<std::vector<int32_t>>();
  config.context = options["context"].as_optional<int64_t>();
  config.sampling = choose_sampling({.temperature = options["temperature"].as_optional<double>(),
                                     .top_k = options["topK"].as_optional<int64_t>(),
                                     .top_p = options["topP"].as_optional<double>(),
                                     .min_p = options["minP"].as_optional<double>()});
  return config;
}

std::vector<int32_t> prompt_ids(const Model& model, const Json& prompt) {
  if (!prompt.is_string()) return prompt.as<std::vector<int32_t>>();
  return model.required_tokenizer().encode(prompt.as_string(), {.add_bos = true});
}

int64_t prefill_tokens() { return runtime_device().is_cpu() ? 16 : 512; }

void Speedometer::count_token() {
  last_ = Clock::now();
  if (tokens_++ == 0) first_ = last_;
}

Json Speedometer::added_to(Json result) const {
  using Seconds = std::chrono::duration<double>;
  const double decoding = Seconds(last_ - first_).count();
  result.set("secondsToFirstToken", Seconds(first_ - start_).count());
  result.set("tokensPerSecond", decoding > 0 ? static_cast<double>(tokens_ - 1) / decoding : 0.0);
  return result;
}

Json token_json(const StreamedToken& token) {
  return Json::object(
      {{"id", token.step.token_id}, {"text", token.text}, {"probability", token.step.probability}});
}

}  // namespace weft::web
