#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "text/spec.h"

namespace weft::text {

struct WordHash : std::hash<std::string_view> {
  using is_transparent = void;
};

using WordCounts = std::unordered_map<std::string, int64_t, WordHash, std::equal_to<>>;

/// Starts from the 256 bytes and joins the most frequent pair (of equals, the one with the lowest
/// ids) until there are `vocab_size` tokens or no pair occurs `min_frequency` times.
BpeSpec learn_merges(const WordCounts& words, int32_t vocab_size, int64_t min_frequency);

}  // namespace weft::text
