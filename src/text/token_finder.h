#pragma once

#include <array>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "text/spec.h"

namespace weft::text {

/// Finds added tokens in text: the leftmost first, and the longest of those.
class TokenFinder {
 public:
  explicit TokenFinder(std::vector<AddedToken> tokens);

  /// Visits the tokens and the text between them, in order.
  void split(std::string_view text, bool special_tokens,
             const std::function<void(std::string_view)>& visit_text,
             const std::function<void(int32_t)>& visit_token) const;

 private:
  const AddedToken* longest_prefix(std::string_view text) const;

  std::vector<AddedToken> tokens_;  // sorted by text, none empty
  std::array<bool, 256> starts_token_{};
};

}  // namespace weft::text
