#include "text/unicode.h"

#include <algorithm>
#include <cstdint>

#include "core/fail.h"
#include "text/character_data.h"

namespace weft::text {
namespace {

constexpr char32_t replacement = 0xFFFD;

bool is_ascii(char byte) { return static_cast<uint8_t>(byte) < 0x80; }

}  // namespace

Utf8Char first_char(std::string_view text) {
  using enum Utf8Char::Status;
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return {valid, lead, 1};
  if (lead < 0xC2 || lead > 0xF4) return {invalid, replacement, 1};
  const size_t size = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  // The second byte's range rules out overlong forms, surrogates and codes past U+10FFFF.
  uint8_t low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  uint8_t high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  char32_t code = lead & (0x7FU >> size);
  for (size_t i = 1; i < size; ++i, low = 0x80, high = 0xBF) {
    if (i == text.size()) return {cut_short, replacement, i};
    const auto byte = static_cast<uint8_t>(text[i]);
    if (byte < low || byte > high) return {invalid, replacement, i};
    code = code << 6 | (byte & 0x3FU);
  }
  return {valid, code, size};
}

Utf8Char last_char(std::string_view text) {
  for (size_t size = 1; size <= std::min<size_t>(4, text.size()); ++size) {
    const Utf8Char last = first_char(text.substr(text.size() - size));
    if (last.valid() && last.size == size) return last;
  }
  return {Utf8Char::Status::invalid, replacement, 1};
}

size_t valid_prefix(std::string_view text) {
  size_t at = 0;
  while (at < text.size()) {
    if (is_ascii(text[at])) {
      ++at;
      continue;
    }
    const Utf8Char next = first_char(text.substr(at));
    if (!next.valid()) break;
    at += next.size;
  }
  return at;
}

std::string to_utf8(char32_t code) {
  if (code < 0x80) return {static_cast<char>(code)};
  const int tails = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  std::string bytes{static_cast<char>(0xFF80U >> tails | code >> 6 * tails)};
  for (int shift = 6 * (tails - 1); shift >= 0; shift -= 6) {
    bytes += static_cast<char>(0x80 | (code >> shift & 0x3F));
  }
  return bytes;
}

std::string describe_first_char(std::string_view text) {
  const Utf8Char first = first_char(text);
  if (!first.valid()) return message("the byte 0x{:02X}", unsigned{static_cast<uint8_t>(text[0])});
  const bool visible = category(first.code) <= Category::space;
  const std::string code = message("U+{:04X}", static_cast<uint32_t>(first.code));
  return visible ? message("'{}' ({})", text.substr(0, first.size), code) : code;
}

bool is_whitespace(char32_t code) {
  const auto kind = category(code);
  return (code >= '\t' && code <= '\r') || code == 0x85 || kind == Category::space ||
         kind == Category::line_break;
}

bool is_word_char(char32_t code) {
  const bool joiner = code == 0x200C || code == 0x200D;
  return category(code) <= Category::connector || joiner;
}

std::string to_nfc(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  while (!text.empty()) {
    // ASCII is already normal, except that its last letter may take the marks that follow.
    const size_t ascii = std::find_if_not(text.begin(), text.end(), is_ascii) - text.begin();
    const size_t settled = ascii == text.size() || ascii == 0 ? ascii : ascii - 1;
    out += text.substr(0, settled);
    size_t end = ascii;
    Utf8Char next;
    while (end < text.size() && !is_ascii(text[end])) {
      next = first_char(text.substr(end));
      if (!next.valid()) break;
      end += next.size;
    }
    append_nfc(text.substr(settled, end - settled), out);
    const size_t damaged = next.valid() ? 0 : next.size;
    out += text.substr(end, damaged);
    text.remove_prefix(end + damaged);
  }
  return out;
}

}  // namespace weft::text
