#pragma once

#include <functional>
#include <memory>
#include <string_view>

namespace weft::text {

/// A compiled split pattern, safe to share among threads.
class Pattern {
 public:
  /// `pattern` is in the dialect of tokenizer.json. Throws UnsupportedError.
  explicit Pattern(std::string_view pattern);

  /// Visits each match from left to right. A byte that is not UTF-8 counts as one character that
  /// is no letter, number or space.
  void for_each_match(std::string_view text,
                      const std::function<void(size_t start, size_t end)>& visit) const;

 private:
  std::shared_ptr<void> code_;  // a pcre2_code
};

}  // namespace weft::text
