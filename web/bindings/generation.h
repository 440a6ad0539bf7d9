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

/// Adds to a Token what else is known of it.
using TokenDetails = std::function<void(Json& token)>;

/// Streams Tokens for the call's `prompt` and `options`, and gives a Completion. `model` lends
/// its tokenizer, and `network` must outlive the call.
Task stream_completion(Call& call, std::shared_ptr<Model> model, const LanguageModel& network,
                       TokenDetails add_details = {});

}  // namespace weft::web
