// Unicode's tables: utf8proc's natively, and the JavaScript engine's on the web.
#pragma once

#include <string>
#include <string_view>

namespace weft::text {

/// Unicode's general categories, with those merged that no caller tells apart.
enum class Category {
  upper,          ///< Lu
  lower,          ///< Ll
  other_letter,   ///< Lt, Lm, Lo
  mark,           ///< M
  digit,          ///< Nd
  letter_number,  ///< Nl
  connector,      ///< Pc
  other_visible,  ///< No, the rest of P, and S
  space,          ///< Zs
  line_break,     ///< Zl, Zp
  invisible,      ///< C
};

Category category(char32_t code);

/// The simple mappings, of one character to one.
char32_t to_upper(char32_t code);
char32_t to_lower(char32_t code);

/// Appends normalization form C of `text`, which is valid UTF-8, in about linear time.
void append_nfc(std::string_view text, std::string& out);

}  // namespace weft::text
