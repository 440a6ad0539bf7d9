#include "generate/token_pipeline.h"

#include <algorithm>

#include "generate/pacing.h"

namespace weft {
namespace {

// The last new token is never fed back.
int64_t window_size(int64_t prompt_length, int64_t max_tokens, int64_t context) {
  return std::min(context, prompt_length + std::clamp<int64_t>(max_tokens - 1, 0, context));
}

}  // namespace

TokenPipeline::TokenPipeline(const LanguageModel& model, std::span<const int32_t> prompt,
                             const GenerationConfig& config, int64_t context)
    : device_(model.device()),
      steps_left_(config.max_tokens),
      window_(model, window_size(std::ssize(prompt), config.max_tokens, context)),
      sampler_(config, prompt, model.vocab_size(), device_) {}

void TokenPipeline::start_steps(std::span<const int32_t> tokens) {
  const size_t depth = steps_in_flight(device_);
  while (steps_left_ > 0 && in_flight_.size() < depth) {
    if (filled_ && window_.can_append()) {
      decode();
    } else if (in_flight_.empty()) {  // a fresh pass needs every token on the host
      sampler_.pick(window_.fill(tokens));
      filled_ = true;
    } else {
      return;
    }
    in_flight_.emplace_back(sampler_.details());
    device_.flush();
    --steps_left_;
  }
}

void TokenPipeline::decode() {
  if (window_.bucket() != captured_bucket_) {
    captured_bucket_ = window_.bucket();
    decode_step_.emplace(device_, [this] { sampler_.pick(window_.append(sampler_.token())); });
  }
  decode_step_->run();
}

GenerationStep TokenPipeline::take(int64_t position) {
  const Tensor details = in_flight_.front().result();
  in_flight_.pop_front();
  return Sampler::read_step(details, position);
}

}  // namespace weft
