#include "text/byte_spelling.h"

#include <array>
#include <cstdint>

#include "text/unicode.h"

namespace weft::text {
namespace {

struct Spelling {
  std::array<char32_t, 256> char_of_byte{};
  std::array<int, 256 + 68> byte_of_char{};  // -1 for none
};

// Visible Latin-1 bytes stand for themselves, and the 68 others take U+0100 onwards.
constexpr Spelling table = [] {
  Spelling result;
  result.byte_of_char.fill(-1);
  char32_t spare = 256;
  for (int byte = 0; byte < 256; ++byte) {
    const bool visible = (byte > 0x20 && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
    result.char_of_byte[byte] = visible ? static_cast<char32_t>(byte) : spare++;
    result.byte_of_char[result.char_of_byte[byte]] = byte;
  }
  return result;
}();

}  // namespace

std::string spell_bytes(std::string_view bytes) {
  std::string spelling;
  for (const char byte : bytes) spelling += to_utf8(table.char_of_byte[static_cast<uint8_t>(byte)]);
  return spelling;
}

std::optional<std::string> unspell_bytes(std::string_view spelling) {
  std::string bytes;
  while (!spelling.empty()) {
    const Utf8Char next = first_char(spelling);
    if (next.code >= table.byte_of_char.size() || table.byte_of_char[next.code] < 0) return {};
    bytes += static_cast<char>(table.byte_of_char[next.code]);
    spelling.remove_prefix(next.size);
  }
  return bytes;
}

std::string bytes_in_spelling_order() {
  std::string bytes;
  for (const int byte : table.byte_of_char) {
    if (byte >= 0) bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::string spelling_of(const BpeSpec& bpe, int32_t id) {
  const bool spelled =
      bpe.alphabet == Alphabet::bytes && bpe.vocabulary.kind(id) == TokenKind::regular;
  return spelled ? spell_bytes(bpe.vocabulary.bytes(id)) : std::string(bpe.vocabulary.bytes(id));
}

std::optional<int32_t> find_spelled(const BpeSpec& bpe, std::string_view spelling) {
  if (bpe.alphabet == Alphabet::characters) return bpe.vocabulary.find(spelling);
  const auto bytes = unspell_bytes(spelling);
  return bytes ? bpe.vocabulary.find(*bytes) : std::nullopt;
}

void add_spelled(BpeSpec& bpe, int64_t id, std::string_view spelling) {
  if (bpe.alphabet == Alphabet::characters) {
    bpe.vocabulary.add(id, spelling);
  } else if (const auto bytes = unspell_bytes(spelling)) {
    bpe.vocabulary.add(id, *bytes);
  } else {
    bpe.vocabulary.add(id, spelling, TokenKind::literal);
  }
}

std::optional<Merge> find_merge(const BpeSpec& bpe, std::string_view left, std::string_view right) {
  const auto left_id = find_spelled(bpe, left);
  const auto right_id = find_spelled(bpe, right);
  if (!left_id || !right_id) return std::nullopt;
  const Vocabulary& vocabulary = bpe.vocabulary;
  const auto result =
      vocabulary.find(std::string(vocabulary.bytes(*left_id)).append(vocabulary.bytes(*right_id)));
  if (!result) return std::nullopt;
  return Merge{*left_id, *right_id, *result};
}

}  // namespace weft::text
