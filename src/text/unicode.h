// Reading UTF-8 that may be damaged, and the character properties that tokenizers ask about.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace weft::text {

struct Utf8Char {
  enum class Status { valid, invalid, cut_short };

  Status status = Status::valid;
  char32_t code = 0;  ///< U+FFFD unless valid
  size_t size = 0;    ///< the bytes it covers; at least one

  bool valid() const { return status == Status::valid; }
};

/// `text` must not be empty. A damaged sequence covers its longest start that could have been
/// valid.
Utf8Char first_char(std::string_view text);
Utf8Char last_char(std::string_view text);

/// The length of the longest start of `text` that is UTF-8.
size_t valid_prefix(std::string_view text);

std::string to_utf8(char32_t code);

/// Names the first character for an error message: "U+00E9", or "the byte 0xFF".
std::string describe_first_char(std::string_view text);

bool is_whitespace(char32_t code);
/// As `\w` in a Unicode regular expression.
bool is_word_char(char32_t code);

/// Normalization form C. Bytes that are not UTF-8 stay as they are.
std::string to_nfc(std::string_view text);

}  // namespace weft::text
