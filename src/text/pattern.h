#pragma once

#include <functional>
#include <memory>
#include <string_view>

namespace weft::text {

/// A compiled split pattern, safe to share among threads.
class Pattern {
 public:
  using Visitor = std::function<void(size_t start, size_t end)>;

  /// `pattern` is in the dialect of tokenizer.json. Throws UnsupportedError.
  explicit Pattern(std::string_view pattern);

  /// Visits each match from left to right. A byte that is not UTF-8 counts as one character that
  /// is no letter, number or space.
  void for_each_match(std::string_view text, const Visitor& visit) const;

 private:
  void for_each_utf8_match(std::string_view text, const Visitor& visit) const;

  std::shared_ptr<void> code_;  // what the platform's engine compiled
};

}  // namespace weft::text
