#include "weft/text/tokenizer.h"

#include <algorithm>

#include "core/fail.h"
#include "text/limits.h"
#include "text/normalizer.h"
#include "text/piece_spelling.h"
#include "text/tokenizer_impl.h"

namespace weft {
namespace {

text::TokenFinder make_finder(const text::TokenizerSpec& spec, bool normalized) {
  std::vector<text::AddedToken> tokens;
  for (const text::AddedToken& token : spec.added_tokens) {
    if (token.text.size() > text::max_added_token_bytes) {
      fail<FormatError>("tokenizer", "the added token {} has {} bytes, and the limit is {}",
                        token.id, token.text.size(), text::max_added_token_bytes);
    }
    if (token.normalized != normalized) continue;
    tokens.push_back(token);
    if (normalized) tokens.back().text = text::normalize(spec.normalizer, token.text);
  }
  return text::TokenFinder(std::move(tokens));
}

std::optional<text::Vocabulary> unspell_pieces(const text::TokenizerSpec& spec) {
  if (!spec.has_space_marks() && !spec.bpe.byte_fallback) return std::nullopt;
  const text::Vocabulary& pieces = spec.bpe.vocabulary;
  text::Vocabulary meanings;
  // Bytes go first, so that `find` prefers the token "a" to "<0x61>".
  for (int32_t id = 0; spec.bpe.byte_fallback && id < pieces.size(); ++id) {
    if (const auto byte = text::unspell_byte_token(pieces.bytes(id))) meanings.add(id, {&*byte, 1});
  }
  for (int32_t id = 0; id < pieces.size(); ++id) {
    if (meanings.kind(id) != text::TokenKind::unused) continue;
    const std::string piece(pieces.bytes(id));
    meanings.add(id, spec.has_space_marks() ? text::unmark_spaces(piece) : piece, pieces.kind(id));
  }
  return meanings;
}

/// Where special tokens stay text, with no empty range.
std::vector<TextRange> plain_ranges_of(std::string_view text, const EncodeOptions& options) {
  if (!options.special_tokens) return {{0, text.size()}};
  std::vector<TextRange> ranges;
  size_t done = 0;
  for (const TextRange& range : options.plain_ranges) {
    if (range.start < done || range.end < range.start || range.end > text.size()) {
      fail<ArgumentError>("encode",
                          "the plain range from {} to {} is out of order, or outside the {} bytes "
                          "of the text",
                          range.start, range.end, text.size());
    }
    if (range.start < range.end) ranges.push_back(range);
    done = range.end;
  }
  return ranges;
}

}  // namespace

Tokenizer text::make_tokenizer(TokenizerSpec spec) {
  return Tokenizer(std::make_shared<const Tokenizer::Impl>(std::move(spec)));
}

Tokenizer::Impl::Impl(text::TokenizerSpec description)
    : spec(std::move(description)),
      raw_tokens(make_finder(spec, false)),
      normalized_tokens(make_finder(spec, true)),
      words(spec.words),
      bpe(spec.bpe),
      special(spec.bpe.vocabulary.size()),
      unspelled(unspell_pieces(spec)) {
  for (const text::AddedToken& token : spec.added_tokens) special[token.id] = token.special;
}

std::vector<int32_t> Tokenizer::encode(std::string_view text, const EncodeOptions& options) const {
  std::vector<int32_t> ids;
  ids.reserve(text.size() / 3 + 1);
  if (options.add_bos && wants_bos()) ids.push_back(*special_ids().bos);

  text::WordEncoder encoder(impl_->bpe, text.size(), ids);
  const auto append = [&](int32_t id) { ids.push_back(id); };
  const std::vector<TextRange> plain = plain_ranges_of(text, options);
  const auto normalize_and_encode = [&](std::string_view part) {
    using enum text::WordSplitter::Place;
    const size_t offset = part.data() - text.data();
    const auto place = offset > 0 ? later : options.continuation ? continuation : start;
    std::vector<TextRange> ranges;
    for (const TextRange& range : text::overlapping(plain, {offset, offset + part.size()})) {
      ranges.push_back(
          {std::max(range.start, offset) - offset, std::min(range.end - offset, part.size())});
    }
    text::NormalizerSpec normalizer = impl_->spec.normalizer;
    if (place == continuation) normalizer.prepend_mark = false;
    const std::string normalized = text::normalize(normalizer, part, ranges);
    const auto encode_words = [&](std::string_view words) {
      impl_->words.split(words, words.data() == normalized.data() ? place : later,
                         [&](std::string_view word) { encoder.encode(word); });
    };
    impl_->normalized_tokens.split(normalized, ranges, encode_words, append);
  };
  impl_->raw_tokens.split(text, plain, normalize_and_encode, append);
  return ids;
}

std::string Tokenizer::decode(std::span<const int32_t> ids, const DecodeOptions& options) const {
  std::string bytes;
  for (const int32_t id : ids) {
    if (options.special_tokens || !is_special(id)) bytes += token_bytes(id);
  }
  if (impl_->spec.strips_space && !options.continuation && bytes.starts_with(' '))
    bytes.erase(0, 1);
  return bytes;
}

int32_t Tokenizer::vocab_size() const { return impl_->spec.bpe.vocabulary.size(); }

std::string_view Tokenizer::token_bytes(int32_t id) const {
  if (id < 0 || id >= vocab_size()) {
    fail<IndexError>("decode", "token id {} is outside the vocabulary of {}", id, vocab_size());
  }
  return impl_->meanings().bytes(id);
}

std::optional<int32_t> Tokenizer::find(std::string_view bytes) const {
  for (const text::AddedToken& token : impl_->spec.added_tokens) {
    if (token.text == bytes) return token.id;
  }
  return impl_->meanings().find(bytes);
}

bool Tokenizer::is_special(int32_t id) const {
  return id >= 0 && id < vocab_size() && impl_->special[id];
}

const SpecialIds& Tokenizer::special_ids() const { return impl_->spec.special_ids; }

bool Tokenizer::wants_bos() const { return impl_->spec.wants_bos; }

}  // namespace weft
