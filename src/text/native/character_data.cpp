#include "text/character_data.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "text/unicode.h"

namespace weft::text {
namespace {

int combining_class(int32_t code) { return utf8proc_get_property(code)->combining_class; }

}  // namespace

Category category(char32_t code) {
  const utf8proc_category_t kind = utf8proc_category(static_cast<int32_t>(code));
  if (kind == UTF8PROC_CATEGORY_CN || kind > UTF8PROC_CATEGORY_ZP) return Category::invisible;
  if (kind == UTF8PROC_CATEGORY_LU) return Category::upper;
  if (kind == UTF8PROC_CATEGORY_LL) return Category::lower;
  if (kind <= UTF8PROC_CATEGORY_LO) return Category::other_letter;
  if (kind <= UTF8PROC_CATEGORY_ME) return Category::mark;
  if (kind == UTF8PROC_CATEGORY_ND) return Category::digit;
  if (kind == UTF8PROC_CATEGORY_NL) return Category::letter_number;
  if (kind == UTF8PROC_CATEGORY_PC) return Category::connector;
  if (kind < UTF8PROC_CATEGORY_ZS) return Category::other_visible;
  return kind == UTF8PROC_CATEGORY_ZS ? Category::space : Category::line_break;
}

char32_t to_upper(char32_t code) { return utf8proc_toupper(static_cast<int32_t>(code)); }
char32_t to_lower(char32_t code) { return utf8proc_tolower(static_cast<int32_t>(code)); }

// The marks are ordered here because utf8proc_map takes quadratic time over a long run of them.
void append_nfc(std::string_view text, std::string& out) {
  constexpr auto options = static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE);
  std::vector<int32_t> codes;
  codes.reserve(text.size());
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

}  // namespace weft::text
