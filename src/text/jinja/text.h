// Strings that remember where each byte came from, so that a message's text can be told from the
// template's own after any slicing and joining.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "text/jinja/budget.h"

namespace weft::jinja {

/// The origin of what the template wrote. The caller gives meaning to the others.
inline constexpr int from_template = -1;

struct Span {
  size_t begin = 0;
  size_t end = 0;
  int origin = from_template;
};

class Text {
 public:
  using Spans = std::vector<Span, Metered<Span>>;

  Text();
  explicit Text(std::string_view bytes, int origin = from_template);
  Text(Text&&) noexcept;
  Text& operator=(Text&&) noexcept;
  ~Text();

  std::string_view view() const { return {bytes_.data(), bytes_.size()}; }
  size_t size() const { return bytes_.size(); }
  /// In order, and only those that are not from the template.
  const Spans& spans() const { return spans_; }

  Text& append(std::string_view bytes, int origin = from_template);
  Text& append(const Text& other) { return append(other, other.view()); }
  /// `part` lies within other.view().
  Text& append(const Text& other, std::string_view part);
  Text slice(std::string_view part) const;
  /// The origin for text that is made from all of this one.
  int origin() const { return spans_.empty() ? from_template : spans_.front().origin; }

 private:
  void mark(const Span& span);

  std::basic_string<char, std::char_traits<char>, Metered<char>> bytes_;
  Spans spans_;
};

/// Removes and returns the first character of `rest`, which is not empty.
std::string_view take_char(std::string_view& rest);
size_t count_chars(std::string_view text);

/// As Python's str.isspace().
bool is_space(char32_t code);
std::string_view strip_leading_space(std::string_view text);
std::string_view strip_trailing_space(std::string_view text);

/// text.find(), charged to the budget: its worst case is quadratic.
size_t search(std::string_view text, std::string_view needle, size_t from = 0);

}  // namespace weft::jinja
