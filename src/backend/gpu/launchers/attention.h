// Between attention.cpp and cached_attention.cpp.
#pragma once

#include "backend/gpu/shader/launch.h"

namespace weft::gpu {

/// The lengths, and what kernels/include/pages.wgsl needs.
inline Launch& add_pages(Launch& launch, const CachedAttentionArgs& args) {
  return launch.input("page_table", args.page_table)
      .input("lengths", args.lengths)
      .define("PAGE_SIZE", args.page_size)
      .integer("pages", args.page_table.size(1))
      .integer("slots", args.keys.size(1));
}

/// Flash attention over a cache that already holds the new keys and values.
void attend_over_cache(Context& context, const CachedAttentionArgs& args);

}  // namespace weft::gpu
