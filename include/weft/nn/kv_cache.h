#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "weft/ops/attention.h"
#include "weft/tensor.h"

namespace weft {

/// What a model keeps for each token.
struct KvLayout {
  int64_t layers = 0;
  int64_t heads = 0;  ///< of keys and values
  int64_t head_size = 0;
  DType dtype = DType::f32;

  bool operator==(const KvLayout&) const = default;
};

/// The keys and values of the tokens that a model has seen, in pages, for one or more sequences.
///
/// A model's pass calls begin_step(), attends over each layer(), and calls end_step(). All three
/// may be captured in a Replay: the lengths advance on the device, and the host's copy follows.
class KvCache {
 public:
  /// Room for `capacity` tokens in each sequence.
  KvCache(const KvLayout& layout, int64_t capacity, const Device& device, int64_t sequences = 1);
  KvCache(const KvCache&) = delete;
  KvCache& operator=(const KvCache&) = delete;
  KvCache(KvCache&&) = default;
  KvCache& operator=(KvCache&&) = default;

  const KvLayout& layout() const { return layout_; }
  const Device& device() const { return lengths_.device(); }
  int64_t capacity() const { return capacity_; }
  int64_t sequences() const { return lengths_.size(0); }
  /// The tokens that a sequence holds.
  int64_t length(int64_t sequence = 0) const;
  /// The memory of the keys and values.
  uint64_t bytes() const;

  /// Forgets all but the first `length` tokens of a sequence.
  void truncate(int64_t length, int64_t sequence = 0);
  void clear();

  /// The PagedKv::max_length of a step that adds `count` tokens: 256, 512, 1024 and so on, or the
  /// capacity. A captured step can be replayed for as long as this does not grow.
  int64_t bucket(int64_t count) const;

  /// Starts adding `count` tokens to every sequence, and returns their positions (B, count).
  /// Throws IndexError if they do not fit, before a replay too.
  Tensor begin_step(int64_t count);
  PagedKv layer(int64_t index) const;
  void end_step();

 private:
  void upload_lengths() const;

  KvLayout layout_;
  int64_t capacity_;
  std::vector<Tensor> keys_, values_;
  Tensor page_table_, lengths_;
  std::shared_ptr<std::vector<int32_t>> host_lengths_;  // shared with captured steps
  int64_t step_count_ = 0;
};

}  // namespace weft
