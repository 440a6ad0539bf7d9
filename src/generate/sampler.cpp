#include "generate/sampler.h"

#include <algorithm>
#include <array>
#include <limits>
#include <random>

#include "core/backend.h"
#include "core/fail.h"
#include "core/view.h"
#include "weft/autograd.h"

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

std::array<uint32_t, 4> key_for(std::optional<uint64_t> seed, uint32_t draws) {
  if (seed) return {static_cast<uint32_t>(*seed), static_cast<uint32_t>(*seed >> 32), draws, 0};
  std::random_device entropy;
  return {entropy(), entropy(), draws, 0};
}

template <class Values>
void write_row(const Tensor& rows, int64_t row, const Values& values) {
  view::select(rows, 0, row).write_bytes(std::as_bytes(std::span(values)));
}

}  // namespace

Tensor logits_to_pick_from(const LanguageModel& model, const Tensor& ids, KvCache* cache) {
  const NoGrad no_grad;
  const Tensor logits = model.next_logits(ids, cache);
  if (const Shape expected{ids.size(0), model.vocab_size()}; logits.shape() != expected) {
    fail<ShapeError>("generate", "the model's next logits are {}, not {}", logits.shape(),
                     expected);
  }
  return view::contiguous(view::to_device(logits, model.device()), DType::f32);
}

Sampler::Sampler(int64_t rows, int64_t vocab_size, const Device& device)
    : vocab_size_(vocab_size),
      key_(Tensor::from(std::vector<uint32_t>(4 * rows), {rows, 4}, device)),
      token_(Tensor::from(std::vector<int32_t>(rows), {rows, 1}, device)),
      details_(Tensor::empty({rows, 4}, DType::f32, device)) {
  if (vocab_size > largest_vocabulary) {
    fail<UnsupportedError>("generate", "a vocabulary of {} is over the limit of {}", vocab_size,
                           largest_vocabulary);
  }
  const std::vector<SamplerSettings> greedy(rows);
  settings_ = Tensor::from_bytes(std::as_bytes(std::span(greedy)), {rows, 8}, DType::f32, device);
}

Sampler::Sampler(const GenerationConfig& config, std::span<const int32_t> prompt,
                 int64_t vocab_size, const Device& device)
    : Sampler(1, vocab_size, device) {
  start(0, config, prompt);
}

void Sampler::start(int64_t row, const GenerationConfig& config, std::span<const int32_t> tokens,
                    int64_t picked) {
  write_row(settings_, row, std::array{settings_for(config, vocab_size_)});
  write_row(key_, row, key_for(config.seed, static_cast<uint32_t>(picked)));
  if (config.repetition_penalty == 1) return;  // then it does not matter what the row has seen
  if (!penalises()) seen_ = Tensor::empty({key_.size(0), vocab_size_}, DType::i32, key_.device());
  std::vector<int32_t> seen(vocab_size_, 0);
  for (const int32_t id : tokens) seen[id] = 1;
  write_row(seen_, row, seen);
}

void Sampler::move(int64_t from, int64_t to) {
  for (const Tensor& rows : {settings_, key_, seen_, token_}) {
    if (rows.defined()) view::copy(view::select(rows, 0, from), view::select(rows, 0, to));
  }
}

void Sampler::pick(const Tensor& logits, int64_t first_row) const {
  const auto own = [&](const Tensor& rows) {
    return rows.defined() ? view::narrow(rows, 0, first_row, logits.size(0)) : rows;
  };
  backend_of(logits).sample({.logits = logits,
                             .settings = own(settings_),
                             .keys = own(key_),
                             .seen = own(seen_),
                             .tokens = view::select(own(token_), 1, 0),
                             .details = own(details_)});
}

GenerationStep Sampler::read_step(const Tensor& details, int64_t position) {
  const float* values = host_pointer<float>(details);
  return {.position = position,
          .token_id = static_cast<int32_t>(values[0]),
          .probability = values[1],
          .logit = values[2]};
}

}  // namespace weft
