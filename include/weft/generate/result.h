#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

enum class FinishReason {
  length,  ///< max_tokens was reached
  eos,     ///< the model gave an end id
  stop,    ///< a stop string appeared, or the caller stopped it
};

std::string_view to_string(FinishReason reason);

/// One new token.
struct GenerationStep {
  int64_t position = 0;  ///< in GenerationResult::tokens
  int32_t token_id = 0;
  /// Its share of what sampling left; for greedy, of the full softmax.
  float probability = 0;
  float logit = 0;  ///< as the model gave it

  bool operator==(const GenerationStep&) const = default;
};

struct GenerationResult {
  /// The prompt and the continuation as valid UTF-8, without the end id or the stop string. Empty
  /// if there is no tokenizer.
  std::string text;
  int64_t prompt_len = 0;
  std::vector<int32_t> tokens;  ///< the prompt and the continuation
  std::vector<GenerationStep> steps;
  FinishReason finish_reason = FinishReason::length;

  /// What `weft generate --json` prints. A number that is not finite becomes null, and reads back
  /// as NaN.
  std::string to_json() const;
  /// Throws FormatError.
  static GenerationResult from_json(std::string_view text);

  bool operator==(const GenerationResult&) const = default;
};

}  // namespace weft
