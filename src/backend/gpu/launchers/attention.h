// Between attention.cpp and cached_attention.cpp.
#pragma once

#include "backend/gpu/launchers/common.h"

namespace weft::gpu {

/// The lengths, and what kernels/include/pages.wgsl needs.
inline Launch& add_pages(Launch& launch, const CachedAttentionArgs& args) {
  return launch.input("page_table", args.page_table)
      .input("lengths", args.lengths)
      .define("PAGE_SIZE", args.page_size)
      .integer("pages", args.page_table.size(1))
      .integer("slots", args.keys.size(1));
}

/// The queries, the results, and as much of the cache as the launch is sized for.
inline int64_t attended_bytes(const CachedAttentionArgs& args) {
  const int64_t a_position = 2 * bytes_in(args.keys) / args.keys.size(1);
  return 2 * bytes_in(args.q) + args.q.size(0) * args.max_length * a_position;
}

/// Flash attention over a cache that already holds the new keys and values.
void attend_over_cache(Context& context, const CachedAttentionArgs& args);
/// The same over the new keys and values alone, which it writes to the empty cache.
void attend_and_fill_cache(Context& context, CachedAttentionArgs args);

}  // namespace weft::gpu
