// Vocabulary files spell each byte as a visible character, so that " the" is written "Ġthe".
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace weft::text {

std::string spell_bytes(std::string_view bytes);

/// Nothing if `spelling` has a character that stands for no byte.
std::optional<std::string> unspell_bytes(std::string_view spelling);

/// All 256 bytes, ordered by the characters that spell them: the first ids of GPT-2.
std::string bytes_in_spelling_order();

}  // namespace weft::text
