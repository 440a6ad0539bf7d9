// Token ids to train on, and the batches that are cut from them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "weft/io/byte_source.h"
#include "weft/text/chat_template.h"

namespace weft {

/// A run of token ids, in memory or in a file that may be larger than memory. Cheap to copy.
class TokenData {
 public:
  TokenData() = default;
  explicit TokenData(std::span<const int32_t> ids);
  /// `count` little-endian ids of 2 or 4 bytes each, from byte `offset` of the source.
  TokenData(std::shared_ptr<const ByteSource> source, uint64_t offset, int64_t count, int id_bytes);

  int64_t size() const { return count_; }
  /// These two throw IndexError for a range that passes the end.
  TokenData slice(int64_t start, int64_t count) const;
  void read(int64_t start, std::span<int32_t> ids) const;

 private:
  void check_range(int64_t start, int64_t count) const;

  std::shared_ptr<const ByteSource> source_;
  std::shared_ptr<const std::byte> mapped_;  // the whole source; null if it cannot be mapped
  uint64_t offset_ = 0;
  int64_t count_ = 0;
  int id_bytes_ = 4;
};

struct BatchShape {
  int64_t rows = 1;
  int64_t context = 1;

  bool operator==(const BatchShape&) const = default;
};

/// One rank's rows of a batch: `count` runs of rows, of which the first few may have one more.
struct Shard {
  int index = 0, count = 1;

  int64_t first_row(int64_t all_rows) const;
  int64_t rows(int64_t all_rows) const;
};

/// Sequences of ids, and the id that should follow each. A negative target does not count.
struct TokenBatch {
  /// Nothing in it counts yet.
  explicit TokenBatch(const BatchShape& size);

  int64_t counted_tokens() const;
  /// `rows` rows from `first`. Any past the end do not count.
  TokenBatch part(int64_t first, int64_t rows) const;

  BatchShape shape;
  std::vector<int32_t> ids, targets;  ///< row-major
};

/// The batch of a step, counted from 0, which depends on these arguments alone. Each epoch cuts the
/// tokens into windows from a new offset, and visits them in a new order. Throws ArgumentError
/// unless there are more tokens than the context. Only the shard's rows are read and returned.
TokenBatch shuffled_batch(const TokenData& tokens, const BatchShape& shape, uint64_t seed,
                          int64_t step, const Shard& shard = {});

/// Consecutive windows, of which the first predicts token `start` + 1. The last token ends them.
TokenBatch consecutive_batch(const TokenData& tokens, const BatchShape& shape, int64_t start);

// In these two a row holds one conversation, cut or padded to the context, and only the assistant's
// tokens count. They throw ShapeError for a mask that does not fit its ids.

/// Each epoch visits the conversations in a new order. Throws ArgumentError if there are none.
TokenBatch shuffled_batch(std::span<const ChatExample> conversations, const BatchShape& shape,
                          uint64_t seed, int64_t step, const Shard& shard = {});
/// Conversations from the first on. Rows past the last do not count.
TokenBatch consecutive_batch(std::span<const ChatExample> conversations, const BatchShape& shape);

}  // namespace weft
