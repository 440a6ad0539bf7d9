#include "weft/generate/generator.h"

#include <algorithm>

#include "core/fail.h"
#include "generate/stop_filter.h"
#include "generate/token_pipeline.h"
#include "weft/text/tokenizer.h"

namespace weft {
namespace {

using Cause = GenerationError::Cause;

std::vector<int32_t> choose_end_ids(const LanguageModel& model, const GenerationConfig& config) {
  std::vector<int32_t> ids = config.end_ids.value_or(model.end_ids());
  for (const int32_t id : ids) {
    if (id < 0 || id >= model.vocab_size()) {
      throw GenerationError(Cause::end_id, message("end id {} is outside the vocabulary of {}", id,
                                                   model.vocab_size()));
    }
  }
  return ids;
}

}  // namespace

class TextGenerator::State {
 public:
  State(const LanguageModel& model, std::vector<int32_t> prompt, const GenerationConfig& config,
        const Tokenizer* tokenizer)
      : max_tokens_(config.max_tokens), stops_(config.stop) {
    config.validate();
    context_ = choose_context(model, config.context);
    check_prompt(model, prompt);
    end_ids_ = choose_end_ids(model, config);
    if (tokenizer == nullptr && !config.stop.empty()) {
      throw GenerationError(Cause::stop, "stop strings need a tokenizer");
    }
    pipeline_.emplace(model, prompt, config, context_);
    result_.prompt_len = std::ssize(prompt);
    result_.tokens = std::move(prompt);
    if (tokenizer != nullptr) decode_prompt(*tokenizer);
    if (max_tokens_ == 0) finish(FinishReason::length);
  }

  bool done() const { return !pipeline_; }
  const GenerationResult& result() const { return result_; }
  int64_t context() const { return context_; }

  bool poll() {
    return done() || advance([&] { return pipeline_->ready(); });
  }

  StreamedToken step() {
    if (done()) fail<ArgumentError>("generate", "the generation is over");
    const GenerationStep step =
        advance([&] { return pipeline_->take(std::ssize(result_.tokens)); });
    result_.tokens.push_back(step.token_id);
    result_.steps.push_back(step);

    const size_t streamed = result_.text.size();
    if (std::ranges::find(end_ids_, step.token_id) != end_ids_.end()) {
      finish(FinishReason::eos);
    } else {
      if (decoder_) result_.text += stops_.push(decoder_->push(step.token_id));
      if (stops_.stopped() || std::ssize(result_.steps) == max_tokens_) {
        finish(FinishReason::length);
      }
    }
    return {step, result_.text.substr(streamed)};
  }

  // A stop string outranks `reason`.
  void finish(FinishReason reason) {
    pipeline_.reset();
    if (decoder_) result_.text += stops_.push(decoder_->finish());
    result_.text += stops_.finish();
    result_.finish_reason = stops_.stopped() ? FinishReason::stop : reason;
  }

 private:
  void decode_prompt(const Tokenizer& tokenizer) {
    decoder_.emplace(tokenizer);
    std::span<const int32_t> ids = result_.tokens;
    if (tokenizer.wants_bos() && tokenizer.special_ids().bos == ids.front()) ids = ids.subspan(1);
    for (const int32_t id : ids) result_.text += decoder_->push(id);
  }

  // Starts steps, then calls `read`. A failure leaves the device's state unknown, so it is final.
  template <class Read>
  std::invoke_result_t<Read> advance(const Read& read) {
    try {
      pipeline_->start_steps(result_.tokens);
      return read();
    } catch (...) {
      finish(FinishReason::stop);
      throw;
    }
  }

  int64_t max_tokens_;
  int64_t context_ = 0;
  std::vector<int32_t> end_ids_;
  std::optional<TokenPipeline> pipeline_;  // its memory is freed as soon as the generation ends
  std::optional<StreamDecoder> decoder_;
  StopFilter stops_;
  GenerationResult result_;
};

TextGenerator::TextGenerator(const LanguageModel& model, std::vector<int32_t> prompt,
                             const GenerationConfig& config, const Tokenizer* tokenizer)
    : state_(std::make_unique<State>(model, std::move(prompt), config, tokenizer)) {}
TextGenerator::TextGenerator(TextGenerator&&) noexcept = default;
TextGenerator& TextGenerator::operator=(TextGenerator&&) noexcept = default;
TextGenerator::~TextGenerator() = default;

bool TextGenerator::done() const { return state_->done(); }
bool TextGenerator::poll() { return state_->poll(); }
StreamedToken TextGenerator::step() { return state_->step(); }
const GenerationResult& TextGenerator::result() const { return state_->result(); }
int64_t TextGenerator::context() const { return state_->context(); }

void TextGenerator::stop() {
  if (!done()) state_->finish(FinishReason::stop);
}

GenerationResult generate(const LanguageModel& model, std::vector<int32_t> prompt,
                          const GenerationConfig& config, const Tokenizer* tokenizer,
                          const TokenCallback& on_token) {
  TextGenerator generator(model, std::move(prompt), config, tokenizer);
  while (!generator.done()) {
    const StreamedToken token = generator.step();
    if (on_token && !on_token(token)) generator.stop();
  }
  return generator.result();
}

GenerationResult generate(const LanguageModel& model, const Tokenizer& tokenizer,
                          std::string_view prompt, const GenerationConfig& config,
                          const TokenCallback& on_token) {
  return generate(model, tokenizer.encode(prompt, {.add_bos = true}), config, &tokenizer, on_token);
}

}  // namespace weft
