#include "text/jinja/text.h"

#include <algorithm>

#include "core/fail.h"
#include "text/unicode.h"

namespace weft::jinja {

Text::Text() = default;
Text::Text(std::string_view bytes, int origin) { append(bytes, origin); }
Text::Text(Text&&) noexcept = default;
Text& Text::operator=(Text&&) noexcept = default;
Text::~Text() = default;

Text& Text::append(std::string_view bytes, int origin) {
  if (bytes.size() > max_text_bytes - size()) {
    reject(message("a string or the output is longer than {}", format_bytes(max_text_bytes)));
  }
  Budget::spend();
  bytes_ += bytes;
  mark({size() - bytes.size(), size(), origin});
  return *this;
}

Text& Text::append(const Text& other, std::string_view part) {
  const size_t start = size();
  const size_t begin = part.data() - other.view().data();
  const size_t end = begin + part.size();
  append(part);
  auto span = std::ranges::upper_bound(other.spans_, begin, {}, &Span::end);
  for (; span != other.spans_.end() && span->begin < end; ++span) {
    mark({start + std::max(span->begin, begin) - begin, start + std::min(span->end, end) - begin,
          span->origin});
  }
  return *this;
}

Text Text::slice(std::string_view part) const { return std::move(Text().append(*this, part)); }

void Text::mark(const Span& span) {
  if (span.origin == from_template || span.begin == span.end) return;
  if (!spans_.empty() && spans_.back().end == span.begin && spans_.back().origin == span.origin) {
    spans_.back().end = span.end;
  } else {
    spans_.push_back(span);
  }
}

std::string_view take_char(std::string_view& rest) {
  const bool ascii = static_cast<unsigned char>(rest.front()) < 0x80;
  const std::string_view first = rest.substr(0, ascii ? 1 : text::first_char(rest).size);
  rest.remove_prefix(first.size());
  return first;
}

size_t count_chars(std::string_view text) {
  Budget::scan(4 * text.size());
  size_t count = 0;
  for (; !text.empty(); ++count) take_char(text);
  return count;
}

bool is_space(char32_t code) { return text::is_whitespace(code) || (code >= 0x1c && code <= 0x1f); }

std::string_view strip_leading_space(std::string_view text) {
  while (!text.empty() && is_space(text::first_char(text).code)) take_char(text);
  return text;
}

std::string_view strip_trailing_space(std::string_view text) {
  while (!text.empty() && is_space(text::last_char(text).code)) {
    text.remove_suffix(text::last_char(text).size);
  }
  return text;
}

size_t search(std::string_view text, std::string_view needle, size_t from) {
  if (needle.empty()) return from <= text.size() ? from : std::string_view::npos;
  for (; from < text.size(); ++from) {
    const size_t candidate = std::min(text.find(needle.front(), from), text.size());
    Budget::scan(candidate - from + needle.size());
    from = candidate;
    if (text.substr(from).starts_with(needle)) return from;
  }
  return std::string_view::npos;
}

}  // namespace weft::jinja
