// SentencePiece spells a space as a mark, so that " the" is written "▁the", and a lone byte as
// "<0x0A>".
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace weft::text {

inline constexpr std::string_view space_mark = "\xE2\x96\x81";  // U+2581

std::string mark_spaces(std::string_view text);
std::string unmark_spaces(std::string_view text);

std::string spell_byte_token(char byte);
/// Nothing if `token` stands for no byte.
std::optional<char> unspell_byte_token(std::string_view token);

}  // namespace weft::text
