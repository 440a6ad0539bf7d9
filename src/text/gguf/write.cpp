#include "text/gguf/write.h"

#include <algorithm>
#include <unordered_set>

#include "core/fail.h"
#include "text/byte_spelling.h"
#include "text/gguf/format.h"
#include "text/hf/format.h"
#include "text/piece_spelling.h"
#include "text/pieces.h"
#include "text/tokenizer_impl.h"
#include "text/unicode.h"

namespace weft::text::gguf {
namespace {

template <class... Args>
[[noreturn]] void refuse_to_write(std::string_view format, const Args&... args) {
  fail<UnsupportedError>("tokenizer", "GGUF cannot hold this tokenizer: {}",
                         message(format, args...));
}

struct TokenList {
  std::vector<std::string> texts;
  std::vector<int32_t> types;

  bool is_normal(int32_t id) const { return types[id] == static_cast<int32_t>(PieceType::normal); }
  void set(int32_t id, std::string text, PieceType type) {
    texts[id] = std::move(text);
    types[id] = static_cast<int32_t>(type);
  }
};

/// llama.cpp always marks spaces in a vocabulary of characters, so one that did not must learn to.
std::string text_of(const TokenizerSpec& spec, int32_t id) {
  std::string text = spelling_of(spec.bpe, id);
  if (spec.bpe.alphabet == Alphabet::bytes || spec.has_space_marks()) return text;
  if (text.find(space_mark) != std::string::npos) {
    refuse_to_write("the token {} has U+2581, which there stands for a space", hf::shown(text));
  }
  return mark_spaces(text);
}

TokenList list_tokens(const TokenizerSpec& spec, int32_t count) {
  const BpeSpec& bpe = spec.bpe;
  TokenList list{std::vector<std::string>(count), std::vector<int32_t>(count)};
  for (int32_t id = 0; id < count; ++id) {
    if (bpe.vocabulary.kind(id) == TokenKind::unused) {
      list.set(id, message("[PAD{}]", id), PieceType::unused);
    } else {
      const bool is_byte = bpe.byte_fallback && unspell_byte_token(bpe.vocabulary.bytes(id));
      list.set(id, text_of(spec, id), is_byte ? PieceType::byte : PieceType::normal);
    }
  }
  for (const AddedToken& token : spec.added_tokens) {
    if (token.single_word || token.strip_left || token.strip_right) {
      warn("GGUF has no single_word, lstrip or rstrip, so text next to {} may get other ids",
           hf::shown(token.text));
    }
    // Byte tokens are at times listed as added ones too.
    if (list.types[token.id] == static_cast<int32_t>(PieceType::byte)) continue;
    list.set(token.id, token.text, token.special ? PieceType::control : PieceType::user_defined);
  }
  if (bpe.unknown && bpe.alphabet == Alphabet::characters) {
    list.types[*bpe.unknown] = static_cast<int32_t>(PieceType::unknown);
  }

  std::unordered_set<std::string_view> seen;
  for (const std::string& text : list.texts) {
    if (text.find('\0') != std::string::npos)
      refuse_to_write("the token {} has a NUL", hf::shown(text));
    if (!seen.insert(text).second)
      refuse_to_write("two tokens would be spelled {}", hf::shown(text));
  }
  return list;
}

void write_byte_level(const TokenizerSpec& spec, GgufMetadata& metadata) {
  const auto pre = std::ranges::find_if(pre_tokenizers(), [&](const PreTokenizer& known) {
    return known.words == spec.words && known.whole_words == spec.bpe.whole_words;
  });
  if (pre == pre_tokenizers().end()) {
    refuse_to_write(
        "it has a name only for the splitting of a known model, such as GPT-2, Llama 3, SmolLM or "
        "Qwen2, and this pre_tokenizer with ignore_merges {} is none of them",
        spec.bpe.whole_words);
  }
  std::vector<std::string> merges;
  merges.reserve(spec.bpe.merges.size());
  for (const Merge& merge : spec.bpe.merges) {
    merges.push_back(spelling_of(spec.bpe, merge.left) + ' ' + spelling_of(spec.bpe, merge.right));
  }
  metadata.set(keys::model, "gpt2").set(keys::pre, pre->names[0]).set(keys::merges, merges);
}

bool has_every_character(const Bpe& bpe, std::string_view text) {
  for (size_t size = 0; !text.empty(); text.remove_prefix(size)) {
    size = first_char(text).size;
    if (bpe.unit_id(text.substr(0, size)) < 0) return false;
  }
  return true;
}

/// With scores, any two neighbours that spell a token join, and nothing cuts the text into words.
void check_scores_suffice(const Tokenizer::Impl& tokenizer, const TokenList& list) {
  const TokenizerSpec& spec = tokenizer.spec;
  if (!spec.words.rules.empty() || spec.bpe.whole_words) {
    refuse_to_write("a vocabulary of characters can have no Split, Digits or ignore_merges there");
  }
  const bool splits = spec.words.metaspace && spec.words.metaspace->split;
  const Vocabulary& vocabulary = spec.bpe.vocabulary;
  for (int32_t id = 0; id < vocabulary.size(); ++id) {
    if (!list.is_normal(id)) continue;
    const std::string_view token = vocabulary.bytes(id);
    if (splits && token.find(space_mark, 1) != std::string_view::npos) {
      refuse_to_write("Metaspace cannot split there, and the token {} spans two words",
                      hf::shown(token));
    }
    if (!spec.bpe.scores.empty() || !has_every_character(tokenizer.bpe, token)) continue;
    std::vector<int32_t> ids;
    WordEncoder(tokenizer.bpe, 0, ids).encode(token);
    if (ids.size() == 2) {
      refuse_to_write("no merge joins the two halves of the token {}, but its score would",
                      hf::shown(token));
    }
  }
}

std::vector<float> scores_of(const BpeSpec& bpe, size_t count) {
  std::vector<float> scores = bpe.scores;
  scores.resize(count);
  if (!bpe.scores.empty()) return scores;
  // Backwards, so that a token's first merge counts.
  for (size_t rank = bpe.merges.size(); rank-- > 0;) {
    scores[bpe.merges[rank].result] = -static_cast<float>(rank);
  }
  return scores;
}

void write_sentencepiece(const Tokenizer::Impl& tokenizer, const TokenList& list,
                         GgufMetadata& metadata) {
  check_scores_suffice(tokenizer, list);
  const TokenizerSpec& spec = tokenizer.spec;
  bool prefix = spec.normalizer.prepend_mark;
  if (const auto metaspace = spec.words.metaspace; metaspace && !prefix) {
    prefix = metaspace->prepend != PrependScheme::never;
    metadata.set(keys::prepend_scheme,
                 hf::prepend_schemes[static_cast<size_t>(metaspace->prepend)]);
  }
  metadata.set(keys::model, "llama")
      .set(keys::pre, "default")
      .set(keys::scores, scores_of(spec.bpe, list.texts.size()))
      .set(keys::add_space_prefix, prefix);
}

}  // namespace

void write_tokenizer(const Tokenizer& tokenizer, int64_t vocab_size, GgufMetadata& metadata) {
  if (vocab_size < tokenizer.vocab_size() || vocab_size > max_vocab_size) {
    fail<ArgumentError>("tokenizer", "the model's vocabulary must have {} to {} tokens, not {}",
                        tokenizer.vocab_size(), max_vocab_size, vocab_size);
  }
  const TokenizerSpec& spec = tokenizer.impl().spec;
  const TokenList list = list_tokens(spec, static_cast<int32_t>(vocab_size));
  if (spec.bpe.alphabet == Alphabet::bytes) {
    write_byte_level(spec, metadata);
  } else {
    write_sentencepiece(tokenizer.impl(), list, metadata);
  }
  metadata.set(keys::tokens, list.texts)
      .set(keys::types, list.types)
      .set(keys::add_bos, spec.wants_bos);
  for (const Role& role : roles) {
    if (const auto id = spec.special_ids.*role.id)
      metadata.set(role.key, static_cast<uint32_t>(*id));
  }
  if (!spec.special_ids.eos) {
    warn(
        "the tokenizer has no end token, and llama.cpp will take an ordinary one for it; run it "
        "with --ignore-eos");
  }
  if (spec.normalizer.nfc) metadata.set(keys::nfc, true);
  if (spec.chat_template) metadata.set(keys::chat_template, *spec.chat_template);
}

}  // namespace weft::text::gguf
