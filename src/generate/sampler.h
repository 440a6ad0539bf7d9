#pragma once

#include <span>

#include "weft/generate/config.h"
#include "weft/generate/result.h"
#include "weft/tensor.h"

namespace weft {

/// Picks one sequence's tokens on a device. All that changes between picks is in tensors, so a
/// pick can be captured in a Replay.
class Sampler {
 public:
  Sampler(const GenerationConfig& config, std::span<const int32_t> prompt, int64_t vocab_size,
          const Device& device);

  /// Writes token() and details(), from contiguous f32 logits (1, V).
  void pick(const Tensor& logits) const;
  /// (1, 1) i32: the next step's input.
  const Tensor& token() const { return token_; }
  const Tensor& details() const { return details_; }

  /// What a copy of details() says.
  static GenerationStep read_step(const Tensor& details, int64_t position);

 private:
  Tensor settings_, key_, seen_, token_, details_;
};

}  // namespace weft
