#include "weft/train/data.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/fail.h"
#include "core/philox.h"

namespace weft {
namespace {

static_assert(std::endian::native == std::endian::little);

/// The random choices of one epoch, computed on demand so that no list of windows is stored.
class Epoch {
 public:
  Epoch(uint64_t seed, int64_t number)
      : key_{static_cast<uint32_t>(seed), static_cast<uint32_t>(seed >> 32),
             static_cast<uint32_t>(number), ~static_cast<uint32_t>(number >> 32)} {}

  int64_t offset(int64_t choices) const { return philox(0, rounds, key_)[0] % choices; }

  /// A permutation of 0 to count - 1: a Feistel network, applied until it lands in that range.
  int64_t window(uint64_t index, uint64_t count) const {
    const int half = (static_cast<int>(std::bit_width(count)) + 1) / 2;
    const uint64_t mask = (uint64_t{1} << half) - 1;
    do {
      for (uint32_t round = 0; round < rounds; ++round) {
        const uint64_t right = index & mask;
        index = right << half | ((index >> half) ^ (philox(right, round, key_)[0] & mask));
      }
    } while (index >= count);
    return static_cast<int64_t>(index);
  }

 private:
  static constexpr uint32_t rounds = 6;

  PhiloxWords key_;
};

void fill_row(TokenBatch& batch, int64_t row, const TokenData& tokens, int64_t start) {
  const int64_t context = batch.shape.context;
  const int64_t count = std::min(context, tokens.size() - 1 - start);
  if (count <= 0) return;
  tokens.read(start, std::span(batch.ids).subspan(row * context, count));
  tokens.read(start + 1, std::span(batch.targets).subspan(row * context, count));
}

void fill_row(TokenBatch& batch, int64_t row, const ChatExample& example) {
  const auto& [ids, mask] = example;
  if (mask.size() != ids.size()) {
    fail<ShapeError>("batch", "a mask of {} does not fit {} ids", mask.size(), ids.size());
  }
  const int64_t start = row * batch.shape.context;
  for (int64_t i = 0; i < std::min<int64_t>(batch.shape.context, std::ssize(ids) - 1); ++i) {
    batch.ids[start + i] = ids[i];
    if (mask[i + 1] != 0) batch.targets[start + i] = ids[i + 1];
  }
}

void check_step(int64_t step) {
  if (step < 0) fail<ArgumentError>("batch", "the step cannot be {}", step);
}

}  // namespace

TokenData::TokenData(std::span<const int32_t> ids)
    : TokenData(ByteSource::from_memory(
                    "tokens", {reinterpret_cast<const char*>(ids.data()), ids.size_bytes()}),
                0, std::ssize(ids), sizeof(int32_t)) {}

TokenData::TokenData(std::shared_ptr<const ByteSource> source, uint64_t offset, int64_t count,
                     int id_bytes)
    : source_(std::move(source)), offset_(offset), count_(count), id_bytes_(id_bytes) {
  if (!source_ || (id_bytes != 2 && id_bytes != 4)) {
    fail<ArgumentError>("tokens", "ids need a source, and 2 or 4 bytes each");
  }
  const uint64_t size = source_->size();
  if (offset > size || static_cast<uint64_t>(count) > (size - offset) / id_bytes) {
    fail<FormatError>(source_->name(), "too short for {} tokens", count);
  }
  mapped_ = source_->map(0, size);
}

void TokenData::check_range(int64_t start, int64_t count) const {
  if (start < 0 || count < 0 || count > count_ - start) {
    fail<IndexError>("tokens", "{} from {} are not among the {} tokens", count, start, count_);
  }
}

TokenData TokenData::slice(int64_t start, int64_t count) const {
  check_range(start, count);
  TokenData part = *this;
  part.offset_ += start * id_bytes_;
  part.count_ = count;
  return part;
}

void TokenData::read(int64_t start, std::span<int32_t> ids) const {
  check_range(start, std::ssize(ids));
  if (ids.empty()) return;
  const uint64_t first = offset_ + start * id_bytes_;
  const auto copy_to = [&](std::span<std::byte> bytes) {
    if (!mapped_) return source_->read(first, bytes);
    std::memcpy(bytes.data(), mapped_.get() + first, bytes.size());
  };
  if (id_bytes_ == sizeof(int32_t)) return copy_to(std::as_writable_bytes(ids));
  std::vector<uint16_t> narrow(ids.size());
  copy_to(std::as_writable_bytes(std::span(narrow)));
  std::ranges::copy(narrow, ids.begin());
}

int64_t Shard::first_row(int64_t all_rows) const {
  const int64_t own = rows(all_rows);
  return index * own + (index < all_rows % count ? 0 : all_rows % count);
}

int64_t Shard::rows(int64_t all_rows) const {
  if (index < 0 || index >= count)
    fail<ArgumentError>("batch", "{} shards have no {}", count, index);
  return all_rows / count + (index < all_rows % count ? 1 : 0);
}

TokenBatch::TokenBatch(const BatchShape& size) : shape(size) {
  if (shape.rows < 1 || shape.context < 1 || shape.rows > INT32_MAX / shape.context) {
    fail<ArgumentError>("batch", "{} rows of {} tokens are not from 1 to {} tokens", shape.rows,
                        shape.context, INT32_MAX);
  }
  ids.resize(shape.rows * shape.context, 0);
  targets.resize(ids.size(), -1);
}

int64_t TokenBatch::counted_tokens() const {
  return std::ranges::count_if(targets, [](int32_t target) { return target >= 0; });
}

TokenBatch TokenBatch::part(int64_t first, int64_t rows) const {
  if (first < 0 || first > shape.rows) {
    fail<IndexError>("batch", "row {} is not among {} rows", first, shape.rows);
  }
  TokenBatch result({rows, shape.context});
  const int64_t count = std::min(rows, shape.rows - first) * shape.context;
  std::copy_n(ids.begin() + first * shape.context, count, result.ids.begin());
  std::copy_n(targets.begin() + first * shape.context, count, result.targets.begin());
  return result;
}

TokenBatch shuffled_batch(const TokenData& tokens, const BatchShape& shape, uint64_t seed,
                          int64_t step, const Shard& shard) {
  TokenBatch batch({shard.rows(shape.rows), shape.context});
  if (tokens.size() <= shape.context) {
    fail<ArgumentError>("batch", "{} tokens are too few for a context of {}", tokens.size(),
                        shape.context);
  }
  check_step(step);
  // One window fewer than would fit leaves room for an offset of any part of a window.
  const int64_t windows = std::max<int64_t>(1, tokens.size() / shape.context - 1);
  const int64_t offsets = tokens.size() - windows * shape.context;
  for (int64_t row = 0; row < batch.shape.rows; ++row) {
    const int64_t drawn = step * shape.rows + shard.first_row(shape.rows) + row;
    const Epoch epoch(seed, drawn / windows);
    fill_row(batch, row, tokens,
             epoch.offset(offsets) + epoch.window(drawn % windows, windows) * shape.context);
  }
  return batch;
}

TokenBatch consecutive_batch(const TokenData& tokens, const BatchShape& shape, int64_t start) {
  TokenBatch batch(shape);
  for (int64_t row = 0; row < shape.rows; ++row) {
    fill_row(batch, row, tokens, start + row * shape.context);
  }
  return batch;
}

TokenBatch shuffled_batch(std::span<const ChatExample> conversations, const BatchShape& shape,
                          uint64_t seed, int64_t step, const Shard& shard) {
  TokenBatch batch({shard.rows(shape.rows), shape.context});
  const int64_t count = std::ssize(conversations);
  if (count == 0) fail<ArgumentError>("batch", "there are no conversations");
  check_step(step);
  for (int64_t row = 0; row < batch.shape.rows; ++row) {
    const int64_t drawn = step * shape.rows + shard.first_row(shape.rows) + row;
    fill_row(batch, row, conversations[Epoch(seed, drawn / count).window(drawn % count, count)]);
  }
  return batch;
}

TokenBatch consecutive_batch(std::span<const ChatExample> conversations, const BatchShape& shape) {
  TokenBatch batch(shape);
  for (int64_t row = 0; row < std::min<int64_t>(shape.rows, std::ssize(conversations)); ++row) {
    fill_row(batch, row, conversations[row]);
  }
  return batch;
}

}  // namespace weft
