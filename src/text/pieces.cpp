#include "text/pieces.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/fail.h"
#include "text/byte_spelling.h"
#include "text/limits.h"
#include "text/unicode.h"

namespace weft::text {
namespace {

bool is_unused(const Piece& piece) { return piece.type == PieceType::unused || piece.text.empty(); }

bool is_added(const Piece& piece) {
  return piece.type == PieceType::unknown || piece.type == PieceType::control ||
         piece.type == PieceType::user_defined;
}

/// tokenizer.json numbers the tokens outside its table by counting on from the table's size, so
/// only a last run of them can stay outside, and only if no id is missing.
size_t table_size(std::span<const Piece> pieces) {
  while (!pieces.empty() && is_unused(pieces.back())) pieces = pieces.first(pieces.size() - 1);
  size_t size = pieces.size();
  if (std::ranges::any_of(pieces, is_unused)) return size;
  while (size > 1 && is_added(pieces[size - 1])) --size;
  return size;
}

void check_scored_pieces(std::span<const Piece> pieces, std::string_view source) {
  size_t bytes = 0;
  for (size_t id = 0; id < pieces.size(); ++id) {
    const Piece& piece = pieces[id];
    if (is_unused(piece) || is_added(piece)) continue;
    if (std::isnan(piece.score)) {
      fail<FormatError>(source, "the score of token {} is not a number", id);
    }
    if (piece.text.size() > max_piece_bytes) {
      fail<FormatError>(source, "token {} has {} bytes, and the limit is {}", id, piece.text.size(),
                        max_piece_bytes);
    }
    bytes += piece.text.size();
  }
  if (bytes > max_bytes_of_all_pieces) {
    fail<FormatError>(source, "the tokens have {} in all, and the limit is {}", format_bytes(bytes),
                      format_bytes(max_bytes_of_all_pieces));
  }
}

void merge_by_score(std::string_view source, BpeSpec& bpe) {
  const Vocabulary& vocabulary = bpe.vocabulary;
  for (int32_t id = 0; id < vocabulary.size(); ++id) {
    if (vocabulary.kind(id) != TokenKind::regular) continue;
    const std::string_view piece = vocabulary.bytes(id);
    for (size_t cut = first_char(piece).size; cut < piece.size();
         cut += first_char(piece.substr(cut)).size) {
      const auto left = vocabulary.find(piece.substr(0, cut));
      const auto right = left ? vocabulary.find(piece.substr(cut)) : std::nullopt;
      if (right) bpe.merges.push_back({*left, *right, id});
    }
    if (bpe.merges.size() > max_merges) {
      fail<FormatError>(source, "the tokens make more than the limit of {} merges", max_merges);
    }
  }
  // tokenizer.json has no ties. There, long left sides first do the work of "the leftmost first".
  const auto key = [&](const Merge& merge) {
    return std::tuple(bpe.scores[merge.result], vocabulary.bytes(merge.left).size(),
                      vocabulary.bytes(merge.right).size());
  };
  std::ranges::stable_sort(bpe.merges, std::greater{}, key);
}

}  // namespace

void add_pieces(std::span<const Piece> pieces, std::string_view source, TokenizerSpec& spec) {
  const size_t in_table = table_size(pieces);
  if (in_table == 0) fail<FormatError>(source, "the vocabulary has no tokens");
  for (int32_t id = 0; id < std::ssize(pieces); ++id) {
    const Piece& piece = pieces[id];
    if (is_unused(piece)) continue;
    if (!is_added(piece)) {
      add_spelled(spec.bpe, id, piece.text);
      continue;
    }
    const bool is_outside = static_cast<size_t>(id) >= in_table;
    spec.bpe.vocabulary.add(id, piece.text, is_outside ? TokenKind::added : TokenKind::literal);
    spec.added_tokens.push_back({.text = std::string(piece.text),
                                 .id = id,
                                 .special = piece.type != PieceType::user_defined});
  }
}

TokenizerSpec sentencepiece_spec(std::span<const Piece> pieces, bool prefix_space,
                                 std::string_view source) {
  TokenizerSpec spec{.normalizer = {.prepend_mark = prefix_space, .mark_spaces = true},
                     .bpe = {.alphabet = Alphabet::characters, .fuse_unknown = true},
                     .strips_space = prefix_space};
  check_scored_pieces(pieces, source);
  add_pieces(pieces, source, spec);
  for (int32_t id = 0; id < spec.bpe.vocabulary.size(); ++id) {
    const Piece& piece = pieces[id];
    spec.bpe.scores.push_back(piece.score);
    if (piece.type == PieceType::byte) spec.bpe.byte_fallback = true;
    if (piece.type == PieceType::unknown && !is_unused(piece) && !spec.bpe.unknown) {
      spec.bpe.unknown = id;
    }
  }
  merge_by_score(source, spec.bpe);
  return spec;
}

void use_metaspace(PrependScheme scheme, TokenizerSpec& spec) {
  spec.normalizer.prepend_mark = spec.normalizer.mark_spaces = false;
  spec.words = {.metaspace = MetaspaceSpec{.prepend = scheme}};
  spec.strips_space = scheme != PrependScheme::never;
}

}  // namespace weft::text
