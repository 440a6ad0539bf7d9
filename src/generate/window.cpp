#include "generate/window.h"

#include <algorithm>

#include "core/fail.h"
#include "generate/pacing.h"
#include "generate/sampler.h"
#include "weft/generate/config.h"

namespace weft {
namespace {

using Cause = GenerationError::Cause;

constexpr int64_t largest_default_context = 4096;

}  // namespace

int64_t choose_context(const LanguageModel& model, std::optional<int64_t> requested) {
  const int64_t limit = model.context_length();
  const int64_t context = requested.value_or(std::min(limit, largest_default_context));
  if (context < 1) {
    throw GenerationError(Cause::context,
                          message("the context must be at least 1, not {}", context));
  }
  if (context > limit) {
    throw GenerationError(Cause::context,
                          message("a context of {} is over the model's {}", context, limit));
  }
  return context;
}

void check_ids(const LanguageModel& model, std::span<const int32_t> ids) {
  const int64_t vocab_size = model.vocab_size();
  for (const int32_t id : ids) {
    if (id < 0 || id >= vocab_size) {
      fail<IndexError>("model", "token id {} is outside the vocabulary of {}", id, vocab_size);
    }
  }
}

void check_prompt(const LanguageModel& model, std::span<const int32_t> ids) {
  if (ids.empty()) throw GenerationError(Cause::empty_prompt, "the prompt is empty");
  check_ids(model, ids);
}

Tensor id_rows(std::span<const int32_t> ids, int64_t rows) {
  return Tensor::from_bytes(std::as_bytes(ids), {rows, std::ssize(ids) / rows}, DType::i32);
}

Window::Window(const LanguageModel& model, int64_t size) : model_(model), size_(size) {
  if (const auto layout = model.cache_layout()) cache_.emplace(*layout, size, model.device());
}

int64_t Window::rewind(int64_t length) {
  if (!cache_ || cache_->length() == 0) return 0;
  return cache_->truncate(std::min(length, cache_->length()));
}

std::span<const int32_t> Window::not_yet_run(std::span<const int32_t> ids) const {
  return ids.last(std::min<size_t>(ids.size(), size_)).subspan(cache_ ? cache_->length() : 0);
}

bool Window::prefill_chunk_of(std::span<const int32_t> ids) {
  return prefill_chunk_of(ids, prefill_chunk);
}

bool Window::prefill_chunk_of(std::span<const int32_t> ids, int64_t tokens) {
  if (tokens < 1) fail<ArgumentError>("generate", "a pass needs at least 1 token, not {}", tokens);
  tokens = std::min(tokens, prefill_chunk);
  ids = not_yet_run(ids);
  if (!cache_ || std::ssize(ids) <= tokens) return false;
  run(id_rows(ids.first(tokens)));
  model_.device().flush();
  return true;
}

Tensor Window::fill(std::span<const int32_t> ids) {
  while (prefill_chunk_of(ids)) {
  }
  return run(id_rows(not_yet_run(ids)));
}

Tensor Window::append(const Tensor& token) { return run(token); }

Tensor Window::run(const Tensor& ids) {
  return logits_to_pick_from(model_, ids, cache_ ? &*cache_ : nullptr);
}

}  // namespace weft
