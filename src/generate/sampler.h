#pragma once

#include <span>

#include "weft/generate/config.h"
#include "weft/generate/result.h"
#include "weft/models/language_model.h"

namespace weft {

/// The model's next_logits(), as contiguous f32 (B, V) on its device.
Tensor logits_to_pick_from(const LanguageModel& model, const Tensor& ids, KvCache* cache);

/// Picks tokens on a device, for one sequence in each of its rows. All that changes between picks
/// is in tensors, so a pick can be captured in a Replay for as long as penalises() stays the same.
class Sampler {
 public:
  Sampler(int64_t rows, int64_t vocab_size, const Device& device);
  /// One row, started.
  Sampler(const GenerationConfig& config, std::span<const int32_t> prompt, int64_t vocab_size,
          const Device& device);

  /// Gives a row to the sequence `tokens`, whose last `picked` were picked under this config.
  void start(int64_t row, const GenerationConfig& config, std::span<const int32_t> tokens,
             int64_t picked = 0);
  void move(int64_t from, int64_t to);
  /// Whether any row has ever had a repetition penalty.
  bool penalises() const { return seen_.defined(); }

  /// Writes n rows of token() and details(), from contiguous f32 logits (n, V).
  void pick(const Tensor& logits, int64_t first_row = 0) const;
  /// (rows, 1) i32: the next step's input.
  const Tensor& token() const { return token_; }
  const Tensor& details() const { return details_; }

  /// What a copy of a row of details() says.
  static GenerationStep read_step(const Tensor& details, int64_t position);

 private:
  int64_t vocab_size_;
  Tensor settings_, key_, seen_, token_, details_;
};

}  // namespace weft
