#pragma once

#include <optional>
#include <string>
#include <vector>

#include "generate/stop_filter.h"
#include "weft/generate/config.h"
#include "weft/generate/result.h"
#include "weft/models/language_model.h"
#include "weft/text/tokenizer.h"

namespace weft {

/// The host's side of a generation: it turns new tokens into text, and decides where they end.
class Continuation {
 public:
  /// Without a decoder there is no text. Throws GenerationError.
  Continuation(const LanguageModel& model, const GenerationConfig& config,
               std::optional<StreamDecoder> decoder);

  /// These two return the text that is now certain.
  std::string push(int32_t id);
  /// A stop string in what was held back outranks `reason`.
  std::string finish(FinishReason reason);

  /// Nothing until it has ended.
  const std::optional<FinishReason>& finish_reason() const { return finish_reason_; }

 private:
  int64_t tokens_left_;
  std::vector<int32_t> end_ids_;
  std::optional<StreamDecoder> decoder_;
  StopFilter stops_;
  std::optional<FinishReason> finish_reason_;
};

}  // namespace weft
