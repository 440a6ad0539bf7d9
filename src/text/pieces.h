// Vocabularies that are lists of typed tokens, as in GGUF and in SentencePiece's own files.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "text/spec.h"

namespace weft::text {

/// Both formats use these numbers.
enum class PieceType : int32_t { normal = 1, unknown, control, user_defined, unused, byte };

struct Piece {
  std::string_view text;
  float score = 0;
  PieceType type = PieceType::normal;
};

/// Fills the vocabulary and the added tokens of a `spec` that has its alphabet. Unused pieces get
/// no token. `source` names the file in errors.
void add_pieces(std::span<const Piece> pieces, std::string_view source, TokenizerSpec& spec);

/// SentencePiece's BPE: any two neighbours that spell a piece may join, the best score first.
TokenizerSpec sentencepiece_spec(std::span<const Piece> pieces, bool prefix_space,
                                 std::string_view source);

/// Marks spaces as Metaspace does, in place of whatever did before.
void use_metaspace(PrependScheme scheme, TokenizerSpec& spec);

}  // namespace weft::text
