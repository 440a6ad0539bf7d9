#pragma once

#include <array>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "text/spec.h"

namespace weft::text {

/// Those of `ranges`, which are in order and not empty, that share a byte with `part`.
std::span<const TextRange> overlapping(std::span<const TextRange> ranges, TextRange part);

/// Finds added tokens in text: the leftmost first, and the longest of those.
class TokenFinder {
 public:
  explicit TokenFinder(std::vector<AddedToken> tokens);

  /// Visits the tokens and the text between them, in order. A special token that overlaps one of
  /// `plain_ranges` stays text.
  void split(std::string_view text, std::span<const TextRange> plain_ranges,
             const std::function<void(std::string_view)>& visit_text,
             const std::function<void(int32_t)>& visit_token) const;

 private:
  const AddedToken* longest_prefix(std::string_view text) const;

  std::vector<AddedToken> tokens_;  // sorted by text, none empty
  std::array<bool, 256> starts_token_{};
};

}  // namespace weft::text
