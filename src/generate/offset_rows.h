#pragma once

#include <span>

#include "weft/generate/batch.h"
#include "weft/tensor.h"

namespace weft {

/// The LogitOffsets of each row of a Sampler, kept up to date on the device.
class OffsetRows {
 public:
  /// Every row starts with none.
  OffsetRows(int64_t rows, int64_t vocab_size, const Device& device);

  /// Gives a row to a sequence whose continuation so far is `picked`.
  void start(int64_t row, const LogitOffsets& offsets, std::span<const int32_t> picked) const;
  void move(int64_t from, int64_t to) const;

  /// Logits (n, V) plus the offsets of n rows.
  Tensor added_to(const Tensor& logits, int64_t first_row) const;
  /// Penalises the tokens (n, 1) that those rows picked.
  void count(const Tensor& tokens, int64_t first_row) const;

 private:
  Tensor ids_;           // (V)
  Tensor offsets_;       // (rows, V)
  Tensor next_penalty_;  // (rows, V): for the token's next occurrence
  Tensor frequency_;     // (rows, 1): for each after the first
};

}  // namespace weft
