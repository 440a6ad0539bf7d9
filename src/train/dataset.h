#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "weft/train/trainer.h"

namespace weft::train {

/// What a run trains on or holds out: a stream of text, or conversations that each take a row.
class Dataset {
 public:
  Dataset() = default;
  explicit Dataset(TokenData text) : text_(std::move(text)) {}
  explicit Dataset(std::vector<ChatExample> conversations)
      : conversations_(std::move(conversations)) {}

  bool is_chat() const { return !conversations_.empty(); }
  int64_t conversations() const { return std::ssize(conversations_); }
  int64_t tokens() const;
  /// What one epoch goes through, padding included.
  int64_t epoch_tokens(int64_t context) const;

  /// Takes this share from the end, rounded up, within `most_tokens` if one conversation fits that.
  /// Throws ArgumentError for a single conversation.
  Dataset hold_out(double share, int64_t most_tokens);
  Dataset first_row(int64_t context) const;
  /// The start of the text, or the first conversation up to its first reply.
  std::vector<int32_t> opening() const;

  /// See shuffled_batch() and Trainer::evaluate().
  TokenBatch batch(const BatchShape& shape, uint64_t seed, int64_t step,
                   const Shard& shard = {}) const;
  Tensor loss(Trainer& trainer) const;
  /// The means of Transformer::diagnostics(). They always come from the first few windows, or the
  /// first conversation, so that their curves show the model's change alone.
  std::map<std::string, double> diagnostics(const Transformer& model, int64_t context) const;

 private:
  Tensor diagnostic_ids(int64_t context) const;

  TokenData text_;
  std::vector<ChatExample> conversations_;
};

/// Throws ArgumentError unless there is a row to train on, and a token to predict among those held
/// out.
void check_length(const Dataset& training, const Dataset& held_out, int64_t context);

}  // namespace weft::train
