#include "generate/continuation.h"

#include <algorithm>

#include "core/fail.h"

namespace weft {

Continuation::Continuation(const LanguageModel& model, const GenerationConfig& config,
                           std::optional<StreamDecoder> decoder)
    : tokens_left_(config.max_tokens),
      end_ids_(config.end_ids.value_or(model.end_ids())),
      decoder_(std::move(decoder)),
      stops_(config.stop) {
  using Cause = GenerationError::Cause;
  for (const int32_t id : end_ids_) {
    if (id < 0 || id >= model.vocab_size()) {
      throw GenerationError(Cause::end_id, message("end id {} is outside the vocabulary of {}", id,
                                                   model.vocab_size()));
    }
  }
  if (!decoder_ && !config.stop.empty()) {
    throw GenerationError(Cause::stop, "stop strings need a tokenizer");
  }
}

std::string Continuation::push(int32_t id) {
  if (std::ranges::find(end_ids_, id) != end_ids_.end()) return finish(FinishReason::eos);
  std::string text = decoder_ ? stops_.push(decoder_->push(id)) : "";
  if (--tokens_left_ == 0 || stops_.stopped()) text += finish(FinishReason::length);
  return text;
}

std::string Continuation::finish(FinishReason reason) {
  std::string text = decoder_ ? stops_.push(decoder_->finish()) : "";
  text += stops_.finish();
  finish_reason_ = stops_.stopped() ? FinishReason::stop : reason;
  return text;
}

}  // namespace weft
