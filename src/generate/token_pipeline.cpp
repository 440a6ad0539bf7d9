#include "generate/token_pipeline.h"

#include "generate/pacing.h"

namespace weft {

TokenPipeline::TokenPipeline(const LanguageModel& model, Window& window,
                             std::span<const int32_t> prompt, const GenerationConfig& config)
    : device_(model.device()),
      listener_(dynamic_cast<const PickListener*>(&model)),
      steps_left_(config.max_tokens),
      window_(window),
      sampler_(config, prompt, model.vocab_size(), device_) {}

void TokenPipeline::start_steps(std::span<const int32_t> tokens) {
  const size_t depth = steps_in_flight(device_);
  while (steps_left_ > 0 && in_flight_.size() < depth) {
    if (filled_ && window_.can_append()) {
      decode();
    } else if (in_flight_.empty()) {  // a fresh pass needs every token on the host
      if (filled_) window_.rewind(0);
      sampler_.pick(window_.fill(tokens));
      filled_ = true;
    } else {
      return;
    }
    if (listener_ != nullptr) listener_->on_pick();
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
