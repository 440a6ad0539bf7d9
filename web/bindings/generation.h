// What the commands that generate have in common.
#pragma once

#include <chrono>

#include "model.h"
#include "weft/generate/generator.h"

namespace weft::web {

/// `defaults`, with what a GenerateOptions of types.ts sets.
GenerationConfig generation_config(const Json& options, GenerationConfig defaults = {});
/// A prompt of ids, or of text, which gains BOS if the model asks for it.
std::vector<int32_t> prompt_ids(const Model& model, const Json& prompt);
/// How much of a prompt to run between waits. The CPU holds the worker up meanwhile.
int64_t prefill_tokens();

/// Times a generation from its own construction.
class Speedometer {
 public:
  void count_token();
  /// `result` with the members of a Speed.
  Json added_to(Json result) const;

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now(), first_ = start_, last_ = start_;
  int64_t tokens_ = 0;
};

/// A Token of types.ts.
Json token_json(const StreamedToken& token);

/// Streams what `describe` makes of each token for the call's `prompt` and `options`, and gives a
/// Completion. `model` lends its tokenizer. It and `writer` are parts of the call's objects.
template <class Generator, class Writer, class Describe>
Task stream_completion(Call& call, const Model& model, const Writer& writer, Describe describe) {
  Speedometer speed;
  const std::vector<int32_t> prompt = prompt_ids(model, call["prompt"]);
  Generator generator(writer, prompt, generation_config(call["options"]),
                      model.tokenizer ? &*model.tokenizer : nullptr);
  const GenerationResult& result = generator.result();
  const size_t prompt_bytes = result.text.size();
  while (!call.cancelled() && generator.prefill(prefill_tokens())) co_await call.pause();
  while (!generator.done()) {
    co_await call.until([&] { return call.cancelled() || generator.poll(); });
    if (call.cancelled()) break;
    call.emit(describe(generator.step()));
    speed.count_token();
  }
  generator.stop();
  const std::vector<int32_t> tokens(result.tokens.begin() + std::ssize(prompt),
                                    result.tokens.end());
  co_return speed.added_to(Json::object({{"text", result.text.substr(prompt_bytes)},
                                         {"tokens", tokens},
                                         {"promptTokens", prompt},
                                         {"finishReason", to_string(result.finish_reason)}}));
}

}  // namespace weft::web
