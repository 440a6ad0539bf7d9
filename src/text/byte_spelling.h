// Vocabulary files spell each byte as a visible character, so that " the" is written "Ġthe".
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "text/spec.h"

namespace weft::text {

std::string spell_bytes(std::string_view bytes);

/// Nothing if `spelling` has a character that stands for no byte.
std::optional<std::string> unspell_bytes(std::string_view spelling);

/// All 256 bytes, ordered by the characters that spell them: the first ids of GPT-2.
std::string bytes_in_spelling_order();

/// How files spell a token of the model's table, and the way back.
std::string spelling_of(const BpeSpec& bpe, int32_t id);
std::optional<int32_t> find_spelled(const BpeSpec& bpe, std::string_view spelling);
void add_spelled(BpeSpec& bpe, int64_t id, std::string_view spelling);

/// The merge of two spelled tokens. Nothing if the table lacks either, or what they make.
std::optional<Merge> find_merge(const BpeSpec& bpe, std::string_view left, std::string_view right);

}  // namespace weft::text
