#include "generate/sampler.h"

#include <algorithm>
#include <limits>
#include <random>

#include "core/backend.h"
#include "core/fail.h"
#include "core/view.h"

namespace weft {
namespace {

// Ids come back from the device as f32.
constexpr int64_t largest_vocabulary = int64_t{1} << 24;

// A positive double that stays positive and finite.
float positive_f32(double value) {
  using Limits = std::numeric_limits<float>;
  return static_cast<float>(std::clamp<double>(value, Limits::min(), Limits::max()));
}

SamplerSettings settings_for(const GenerationConfig& config, int64_t vocab_size) {
  SamplerSettings settings{.repetition_penalty = positive_f32(config.repetition_penalty)};
  if (const std::optional<Sampling>& sampling = config.sampling) {
    const int64_t top_k = sampling->top_k.value_or(vocab_size);
    settings.temperature = positive_f32(sampling->temperature);
    settings.top_k = top_k < vocab_size ? static_cast<float>(top_k) : 0;
    settings.top_p = positive_f32(sampling->top_p);
    settings.min_p = static_cast<float>(sampling->min_p);
    settings.typical_p = positive_f32(sampling->typical_p);
  }
  return settings;
}

std::vector<uint32_t> key_for(std::optional<uint64_t> seed) {
  if (seed) return {static_cast<uint32_t>(*seed), static_cast<uint32_t>(*seed >> 32), 0, 0};
  std::random_device entropy;
  return {entropy(), entropy(), 0, 0};
}

}  // namespace

Sampler::Sampler(const GenerationConfig& config, std::span<const int32_t> prompt,
                 int64_t vocab_size, const Device& device)
    : key_(Tensor::from(key_for(config.seed), {1, 4}, device)),
      token_(Tensor::empty({1, 1}, DType::i32, device)),
      details_(Tensor::empty({1, 4}, DType::f32, device)) {
  if (vocab_size > largest_vocabulary) {
    fail<UnsupportedError>("generate", "a vocabulary of {} is over the limit of {}", vocab_size,
                           largest_vocabulary);
  }
  const SamplerSettings settings[] = {settings_for(config, vocab_size)};
  settings_ = Tensor::from_bytes(std::as_bytes(std::span(settings)), {1, 8}, DType::f32, device);
  if (config.repetition_penalty != 1) {
    std::vector<int32_t> seen(vocab_size, 0);
    for (const int32_t id : prompt) seen[id] = 1;
    seen_ = Tensor::from(seen, {1, vocab_size}, device);
  }
}

void Sampler::pick(const Tensor& logits) const {
  backend_of(logits).sample({.logits = logits,
                             .settings = settings_,
                             .keys = key_,
                             .seen = seen_,
                             .tokens = view::select(token_, 1, 0),
                             .details = details_});
}

GenerationStep Sampler::read_step(const Tensor& details, int64_t position) {
  const float* values = host_pointer<float>(details);
  return {.position = position,
          .token_id = static_cast<int32_t>(values[0]),
          .probability = values[1],
          .logit = values[2]};
}

}  // namespace weft
