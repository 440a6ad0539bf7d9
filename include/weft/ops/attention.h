#pragma once

#include <cstdint>
#include <optional>

#include "weft/ops/rope.h"
#include "weft/tensor.h"

namespace weft {

struct AttentionOptions {
  bool causal = false;          ///< query t sees the keys up to t + S - T
  Tensor key_mask;              ///< (B, S) of any dtype: 0 hides a key
  std::optional<double> scale;  ///< default 1 / √D
  double dropout = 0;           ///< on the probabilities
};

/// softmax(scale · q kᵀ) v, without storing the probabilities, in q's shape and dtype.
/// q is (B, T, H, D); k and v are (B, S, H_kv, D), and H_kv divides H.
/// A query that sees no key gives zeros.
Tensor attention(const Tensor& q, const Tensor& k, const Tensor& v,
                 const AttentionOptions& options = {});

/// The same for qkv (B, T, H + 2 H_kv, D), as one product gives it: queries, keys, then values.
Tensor packed_attention(const Tensor& qkv, int64_t heads, const AttentionOptions& options = {});

/// The probabilities (B, H, T, S) that `attention` applies, before dropout.
Tensor attention_weights(const Tensor& q, const Tensor& k, const AttentionOptions& options = {});

/// One layer of a paged KV cache. Position p of sequence b is at slot
/// page_table[b, p / page_size] * page_size + p % page_size.
struct PagedKv {
  Tensor keys, values;     ///< (H_kv, slots, D), contiguous
  Tensor page_table;       ///< (B, pages) i32
  Tensor lengths;          ///< (B) i32: the tokens cached so far
  int64_t page_size = 64;  ///< a multiple of 64
  /// A bound on every length after the call, replays included. A tighter one is faster.
  int64_t max_length = 0;
};

/// Appends k and v (B, T, H_kv, D) to the cache, and attends causally over all of it. Leaves the
/// lengths alone. A `rotation` first turns q and k by their positions in the cache.
/// Not differentiable.
Tensor cached_attention(const Tensor& q, const Tensor& k, const Tensor& v, const PagedKv& cache,
                        std::optional<double> scale = {}, const Rope& rotation = {});

}  // namespace weft
