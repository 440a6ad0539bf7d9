#include "text/piece_spelling.h"

#include <cstdint>

namespace weft::text {
namespace {

constexpr std::string_view hex_digits = "0123456789ABCDEF";

std::string replace_all(std::string_view text, std::string_view old, std::string_view replacement) {
  std::string result;
  for (size_t at = text.find(old); at != std::string_view::npos; at = text.find(old)) {
    result.append(text.substr(0, at)).append(replacement);
    text.remove_prefix(at + old.size());
  }
  result += text;
  return result;
}

}  // namespace

std::string mark_spaces(std::string_view text) { return replace_all(text, " ", space_mark); }

std::string unmark_spaces(std::string_view text) { return replace_all(text, space_mark, " "); }

std::string spell_byte_token(char byte) {
  const auto value = static_cast<uint8_t>(byte);
  return {'<', '0', 'x', hex_digits[value >> 4], hex_digits[value & 15], '>'};
}

std::optional<char> unspell_byte_token(std::string_view token) {
  if (token.size() != 6) return std::nullopt;
  const auto byte = static_cast<char>(hex_digits.find(token[3]) << 4 | hex_digits.find(token[4]));
  return token == spell_byte_token(byte) ? std::optional(byte) : std::nullopt;
}

}  // namespace weft::text
