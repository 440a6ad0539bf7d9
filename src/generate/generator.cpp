#include "weft/generate/generator.h"

#include <algorithm>

#include "core/fail.h"
#include "generate/continuation.h"
#include "generate/token_pipeline.h"
#include "weft/text/tokenizer.h"

namespace weft {
namespace {

// The last new token is never fed back.
int64_t window_size(int64_t prompt_length, int64_t max_tokens, int64_t context) {
  return std::min(context, prompt_length + std::clamp<int64_t>(max_tokens - 1, 0, context));
}

}  // namespace

class TextGenerator::State {
 public:
  State(const LanguageModel& model, std::vector<int32_t> prompt, const GenerationConfig& config,
        const Tokenizer* tokenizer) {
    config.validate();
    context_ = choose_context(model, config.context);
    check_prompt(model, prompt);
    result_.prompt_len = std::ssize(prompt);
    result_.tokens = std::move(prompt);
    continuation_.emplace(model, config, decode_prompt(tokenizer));
    window_.emplace(model, window_size(result_.prompt_len, config.max_tokens, context_));
    pipeline_.emplace(model, *window_, result_.tokens, config);
    if (config.max_tokens == 0) finish(FinishReason::length);
  }

  bool done() const { return !pipeline_; }
  const GenerationResult& result() const { return result_; }
  int64_t context() const { return context_; }

  bool prefill(int64_t tokens) {
    if (done() || pipeline_->has_started()) return false;
    return guarded([&] { return window_->prefill_chunk_of(result_.tokens, tokens); });
  }

  bool poll() {
    return done() || advance([&] { return pipeline_->ready(); });
  }

  StreamedToken step() {
    if (done()) fail<ArgumentError>("generate", "the generation is over");
    const GenerationStep step =
        advance([&] { return pipeline_->take(std::ssize(result_.tokens)); });
    result_.tokens.push_back(step.token_id);
    result_.steps.push_back(step);

    return {step, append(continuation_->push(step.token_id))};
  }

  void finish(FinishReason reason) { append(continuation_->finish(reason)); }

 private:
  // The decoder goes on to the continuation, which may complete the prompt's last character.
  std::optional<StreamDecoder> decode_prompt(const Tokenizer* tokenizer) {
    if (tokenizer == nullptr) return std::nullopt;
    StreamDecoder decoder(*tokenizer);
    std::span<const int32_t> ids = result_.tokens;
    if (tokenizer->wants_bos() && tokenizer->special_ids().bos == ids.front()) ids = ids.subspan(1);
    for (const int32_t id : ids) result_.text += decoder.push(id);
    return decoder;
  }

  std::string append(std::string text) {
    result_.text += text;
    if (const std::optional<FinishReason>& reason = continuation_->finish_reason()) {
      result_.finish_reason = *reason;
      pipeline_.reset();
      window_.reset();
    }
    return text;
  }

  template <class Read>
  std::invoke_result_t<Read> advance(const Read& read) {
    return guarded([&] {
      pipeline_->start_steps(result_.tokens);
      return read();
    });
  }

  // A failure leaves the device's state unknown, so it is final.
  template <class Work>
  std::invoke_result_t<Work> guarded(const Work& work) {
    try {
      return work();
    } catch (...) {
      finish(FinishReason::stop);
      throw;
    }
  }

  int64_t context_ = 0;
  std::optional<Window> window_;  // its memory is freed as soon as the generation ends
  std::optional<TokenPipeline> pipeline_;
  std::optional<Continuation> continuation_;
  GenerationResult result_;
};

TextGenerator::TextGenerator(const LanguageModel& model, std::vector<int32_t> prompt,
                             const GenerationConfig& config, const Tokenizer* tokenizer)
    : state_(std::make_unique<State>(model, std::move(prompt), config, tokenizer)) {}
TextGenerator::TextGenerator(TextGenerator&&) noexcept = default;
TextGenerator& TextGenerator::operator=(TextGenerator&&) noexcept = default;
TextGenerator::~TextGenerator() = default;

bool TextGenerator::done() const { return state_->done(); }
bool TextGenerator::prefill(int64_t tokens) { return state_->prefill(tokens); }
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
