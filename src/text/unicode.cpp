#include "text/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "core/fail.h"

namespace weft::text {
namespace {

constexpr char32_t replacement = 0xFFFD;

bool is_ascii(char byte) { return static_cast<uint8_t>(byte) < 0x80; }

utf8proc_category_t category(char32_t code) {
  return utf8proc_category(static_cast<int32_t>(code));
}

int combining_class(int32_t code) { return utf8proc_get_property(code)->combining_class; }

/// `text` is valid UTF-8. The marks are ordered here because utf8proc_map takes quadratic time
/// over a long run of them.
void append_nfc(std::string_view text, std::vector<int32_t>& codes, std::string& out) {
  constexpr auto options = static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE);
  codes.clear();
  while (!text.empty()) {
    const Utf8Char next = first_char(text);
    std::array<int32_t, 8> parts{};  // a canonical decomposition has at most four
    const auto count = utf8proc_decompose_char(static_cast<int32_t>(next.code), parts.data(),
                                               parts.size(), options, nullptr);
    codes.insert(codes.end(), parts.begin(), parts.begin() + count);
    text.remove_prefix(next.size);
  }
  for (auto run = codes.begin(); run != codes.end();) {
    const auto end = std::find_if(run, codes.end(), [](int32_t c) { return !combining_class(c); });
    if (end - run > 1) {
      std::stable_sort(
          run, end, [](int32_t a, int32_t b) { return combining_class(a) < combining_class(b); });
    }
    run = end == codes.end() ? end : end + 1;
  }
  const auto count = utf8proc_normalize_utf32(codes.data(), std::ssize(codes), options);
  for (utf8proc_ssize_t i = 0; i < count; ++i) out += to_utf8(static_cast<char32_t>(codes[i]));
}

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
  std::array<uint8_t, 4> bytes{};
  const auto size = utf8proc_encode_char(static_cast<int32_t>(code), bytes.data());
  return {bytes.begin(), bytes.begin() + size};
}

std::string describe_first_char(std::string_view text) {
  const Utf8Char first = first_char(text);
  if (!first.valid()) return message("the byte 0x{:02X}", unsigned{static_cast<uint8_t>(text[0])});
  const auto kind = category(first.code);
  const bool visible = kind >= UTF8PROC_CATEGORY_LU && kind <= UTF8PROC_CATEGORY_ZS;
  const std::string code = message("U+{:04X}", static_cast<uint32_t>(first.code));
  return visible ? message("'{}' ({})", text.substr(0, first.size), code) : code;
}

bool is_whitespace(char32_t code) {
  const auto kind = category(code);
  return (code >= '\t' && code <= '\r') || code == 0x85 ||
         (kind >= UTF8PROC_CATEGORY_ZS && kind <= UTF8PROC_CATEGORY_ZP);
}

bool is_word_char(char32_t code) {
  const auto kind = category(code);
  const bool joiner = code == 0x200C || code == 0x200D;
  // Letters, marks, decimal digits and letter-like numbers are consecutive categories.
  return (kind >= UTF8PROC_CATEGORY_LU && kind <= UTF8PROC_CATEGORY_NL) ||
         kind == UTF8PROC_CATEGORY_PC || joiner;
}

std::string to_nfc(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  std::vector<int32_t> codes;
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
    append_nfc(text.substr(settled, end - settled), codes, out);
    const size_t damaged = next.valid() ? 0 : next.size;
    out += text.substr(end, damaged);
    text.remove_prefix(end + damaged);
  }
  return out;
}

}  // namespace weft::text
