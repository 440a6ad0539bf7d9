// What the attention kernels share: one head's operands, and which keys its queries see.
#pragma once

#include "backend/cpu/block.h"
#include "backend/cpu/softmax.h"
#include "core/kernel_args.h"

namespace weft::cpu {

/// Queries whose scores are held at a time.
constexpr int64_t query_block = 8 * register_rows;

/// The (T, D) matrix of one head of a (B, T, H, D) tensor.
inline Matrix head_of(const Tensor& x, int64_t batch, int64_t head) {
  return matrix_of(x, 1).shifted(batch * x.stride(0) + head * x.stride(2));
}

/// Which keys the queries of one sequence see.
struct Visibility {
  int64_t queries, keys;
  bool causal;
  Line key_mask;  // i32, optional

  /// Query t sees no key from here on.
  int64_t end(int64_t t) const {
    return causal ? std::max<int64_t>(t + keys - queries + 1, 0) : keys;
  }

  /// Sets the scores of masked keys among the first `count` to -inf.
  template <class T>
  void hide_masked(T* scores, int64_t count) const {
    if (!key_mask) return;
    for (int64_t s = 0; s < count; ++s) {
      if (key_mask.as<int32_t>()[s * key_mask.stride] == 0) scores[s] = minus_infinity<T>;
    }
  }
};

inline Visibility visibility_of(const AttentionArgs& args, int64_t batch) {
  return {args.q.size(1), args.k.size(1), args.causal, matrix_of(args.key_mask).row(batch)};
}

/// Packs `count` queries from `first`, times the scale of the scores.
template <class T>
void pack_queries(const Matrix& q, int64_t first, int64_t count, int64_t width, double scale,
                  const Block<T>& block) {
  block.pack(q.from(first, 0), count, width);
  block.scale(count, width, static_cast<T>(scale));
}

}  // namespace weft::cpu
