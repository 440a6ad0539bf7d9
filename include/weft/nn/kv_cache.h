#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "weft/ops/attention.h"
#include "weft/ops/short_conv.h"
#include "weft/tensor.h"

namespace weft {

/// What a model keeps for each token.
struct KvLayout {
  int64_t layers = 0;
  int64_t heads = 0;  ///< of keys and values
  int64_t head_size = 0;
  DType dtype = DType::f32;
  /// The width of the input at each site, such as a causal convolution, that needs the inputs of
  /// the last few tokens. See PagedHistory.
  std::vector<int64_t> history_widths;

  bool operator==(const KvLayout&) const = default;
};

/// Pages of keys, values and histories. A cheap handle: copies name the same memory.
class KvPool {
 public:
  static constexpr int64_t page_size = 64;  ///< in tokens

  KvPool(const KvLayout& layout, int64_t pages, const Device& device);

  const KvLayout& layout() const { return layout_; }
  const Device& device() const { return keys_.front().device(); }
  int64_t pages() const { return keys_.front().size(1) / page_size; }

  static int64_t pages_for(int64_t tokens) { return tokens < 1 ? 0 : (tokens - 1) / page_size + 1; }
  static uint64_t page_bytes(const KvLayout& layout);

 private:
  friend class KvCache;

  KvLayout layout_;
  std::vector<Tensor> keys_, values_, histories_;
};

/// A sequence in a KvPool.
struct PagedSequence {
  std::span<const int32_t> pages;  ///< in order. Sequences may share pages that are whole
  int64_t length = 0;              ///< the tokens that these hold already
};

/// The keys and values of the tokens that a model has seen, in pages, for one or more sequences.
///
/// A model's pass calls begin_step(), attends over each layer(), and calls end_step(). All three
/// may be captured in a Replay: the lengths advance on the device, and the host's copy follows.
class KvCache {
 public:
  /// Room of its own for `capacity` tokens in each sequence.
  KvCache(const KvLayout& layout, int64_t capacity, const Device& device, int64_t sequences = 1);
  /// Over a pool that other caches may share. Every sequence is idle until assign(): steps leave
  /// its length at 0, and write its tokens to `scratch_page`.
  KvCache(KvPool pool, int32_t scratch_page, int64_t capacity, int64_t sequences);
  KvCache(const KvCache&) = delete;
  KvCache& operator=(const KvCache&) = delete;
  KvCache(KvCache&&) = default;
  KvCache& operator=(KvCache&&) = default;

  const KvLayout& layout() const { return pool_.layout(); }
  const Device& device() const { return pool_.device(); }
  int64_t capacity() const { return capacity_; }
  int64_t sequences() const { return lengths_.size(0); }
  /// The tokens that a sequence holds.
  int64_t length(int64_t sequence = 0) const;
  /// The memory of the whole pool.
  uint64_t bytes() const;

  /// Forgets all but the first `length` tokens of a sequence, and returns how many it kept. That is
  /// fewer if the layout has histories, which can go back only to the start of a page.
  int64_t truncate(int64_t length, int64_t sequence = 0);
  void clear();
  /// For a cache over a pool: these become the first sequences, and the rest idle. Captured steps
  /// stay valid.
  void assign(std::span<const PagedSequence> members);

  /// The PagedKv::max_length of a step that adds `count` tokens: 256, 512, 1024 and so on, or the
  /// capacity; or `count`, for the first several tokens of an empty cache. A captured step can be
  /// replayed for as long as this does not grow.
  int64_t bucket(int64_t count) const;

  /// Starts adding `count` tokens to every sequence, and returns their positions (B, count).
  /// Throws IndexError if they do not fit, before a replay too.
  Tensor begin_step(int64_t count);
  PagedKv layer(int64_t index) const;
  /// `site` indexes KvLayout::history_widths.
  PagedHistory history(int64_t site) const;
  void end_step();

 private:
  struct Extents {
    std::vector<int32_t> lengths;
    std::vector<int32_t> room;  // 0 for an idle sequence
  };

  void check_step_has(const char* part, int64_t index, int64_t count) const;
  void upload_lengths() const;

  KvPool pool_;
  int32_t scratch_page_;
  int64_t capacity_;
  Tensor page_table_, lengths_;
  Tensor active_;                  // (B) i32, 0 for an idle sequence; only over a shared pool
  std::shared_ptr<Extents> host_;  // shared with captured steps
  int64_t step_count_ = 0;
};

}  // namespace weft
