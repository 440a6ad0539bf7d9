#pragma once

#include <optional>
#include <span>

#include "weft/models/language_model.h"

namespace weft {

/// The context to use: `requested`, else the model's, at most 4,096. Throws GenerationError.
int64_t choose_context(const LanguageModel& model, std::optional<int64_t> requested);

/// Throws IndexError for an id outside the model's vocabulary.
void check_ids(const LanguageModel& model, std::span<const int32_t> ids);
/// The same, and GenerationError if there are none.
void check_prompt(const LanguageModel& model, std::span<const int32_t> ids);

/// Consecutive rows of ids, as a CPU tensor (rows, size / rows).
Tensor id_rows(std::span<const int32_t> ids, int64_t rows = 1);

/// The last tokens of one sequence, as a model sees them. Logits are contiguous f32 (1, V) on the
/// model's device.
class Window {
 public:
  Window(const LanguageModel& model, int64_t size);

  /// Forgets all but the first `length` tokens, and returns how many it kept, which may be fewer.
  int64_t rewind(int64_t length);
  /// Runs as many of the last ids as fit, and returns the logits after them. The tokens that the
  /// window holds must be a start of those, short of the whole; they are not run again.
  Tensor fill(std::span<const int32_t> ids);
  /// Does one pass of fill()'s work ahead of it. False if only the last pass is left.
  bool prefill_chunk_of(std::span<const int32_t> ids);
  /// The same with a pass of at most `tokens`. Throws ArgumentError unless that is positive.
  bool prefill_chunk_of(std::span<const int32_t> ids, int64_t tokens);

  /// Whether the model has a cache, with room for another token.
  bool can_append() const { return cache_ && cache_->length() < size_; }
  /// Adds the token (1, 1), and returns the logits after it. A capture of this can be replayed
  /// while bucket() stays the same.
  Tensor append(const Tensor& token);
  int64_t bucket() const { return cache_->bucket(1); }

 private:
  std::span<const int32_t> not_yet_run(std::span<const int32_t> ids) const;
  Tensor run(const Tensor& ids);

  const LanguageModel& model_;
  int64_t size_;
  std::optional<KvCache> cache_;
};

}  // namespace weft
