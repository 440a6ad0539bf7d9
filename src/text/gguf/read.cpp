#include "text/gguf/read.h"

#include <algorithm>

#include "core/fail.h"
#include "text/byte_spelling.h"
#include "text/gguf/format.h"
#include "text/hf/format.h"
#include "text/limits.h"
#include "text/pieces.h"

namespace weft::text::gguf {
namespace {

[[noreturn]] void refuse(const GgufMetadata& metadata, std::string_view key,
                         std::string_view value) {
  fail<UnsupportedError>(metadata.source(), "'{}' is {}, which Weft lacks", key, hf::shown(value));
}

template <class T>
std::vector<T> read_per_token(const GgufValue& list, size_t count, T fallback) {
  if (list.is_null()) return std::vector<T>(count, fallback);
  if (list.size() != count) list.reject(message("has {} items for {} tokens", list.size(), count));
  return list.as<std::vector<T>>();
}

/// The texts are views into `metadata`.
std::vector<Piece> read_pieces(const GgufMetadata& metadata) {
  const GgufValue tokens = metadata[keys::tokens];
  const size_t count = tokens.size();
  if (count > size_t{max_vocab_size})
    tokens.reject(message("has more than {} items", max_vocab_size));
  const std::vector<std::string_view> texts = tokens.as_strings();
  const auto scores = read_per_token<float>(metadata[keys::scores], count, 0);
  const auto types = read_per_token<int32_t>(metadata[keys::types], count, 1);
  std::vector<Piece> pieces(count);
  for (size_t id = 0; id < count; ++id) {
    pieces[id] = {texts[id], scores[id], static_cast<PieceType>(types[id])};
  }
  return pieces;
}

/// An id outside the vocabulary, such as 4294967295, means that no token has the role. Some files
/// give BOS or EOS an ordinary type; a token in angle brackets is made special all the same.
SpecialIds read_roles(const GgufMetadata& metadata, bool is_llama, std::vector<Piece>& pieces) {
  SpecialIds ids;
  for (const Role& role : roles) {
    const auto is_token = [&](int64_t id) {
      return id >= 0 && id < std::ssize(pieces) && !pieces[id].text.empty() &&
             pieces[id].type != PieceType::unused;
    };
    const int64_t named = metadata[role.key].value_or<int64_t>(-1);
    const int64_t id = is_token(named) || !is_llama ? named : role.llama_default;
    if (!is_token(id)) continue;
    Piece& piece = pieces[id];
    const bool bracketed = piece.text.starts_with('<') && piece.text.ends_with('>');
    if (bracketed && (piece.type == PieceType::normal || piece.type == PieceType::user_defined)) {
      piece.type = role.id == &SpecialIds::unknown ? PieceType::unknown : PieceType::control;
    }
    const bool is_special = piece.type == PieceType::control || piece.type == PieceType::unknown;
    if (id == named || is_special) ids.*role.id = static_cast<int32_t>(id);
  }
  return ids;
}

const PreTokenizer& find_pre_tokenizer(const GgufMetadata& metadata) {
  std::string name = metadata[keys::pre].value_or("");
  if (name.empty()) {
    warn("[{}] '{}' is missing, so text may be split differently than in training",
         metadata.source(), keys::pre);
    name = "default";
  }
  for (const PreTokenizer& known : pre_tokenizers()) {
    if (std::ranges::find(known.names, name) != known.names.end()) return known;
  }
  refuse(metadata, keys::pre, name);
}

void read_merges(const GgufValue& merges, BpeSpec& bpe) {
  if (merges.size() > max_merges) merges.reject(message("has more than {} items", max_merges));
  for (const std::string_view line : merges.as_strings()) {
    const size_t space = line.find(' ', 1);
    if (space == std::string_view::npos) {
      merges.reject(
          message("has {}, which is not two tokens with a space between them", hf::shown(line)));
    }
    // A merge may name an added token, which is found whole before any merge applies.
    if (const auto merge = find_merge(bpe, line.substr(0, space), line.substr(space + 1))) {
      bpe.merges.push_back(*merge);
    }
  }
}

TokenizerSpec read_byte_level(const GgufMetadata& metadata, std::span<const Piece> pieces) {
  const PreTokenizer& pre = find_pre_tokenizer(metadata);
  TokenizerSpec spec{
      .words = pre.words, .bpe = {.whole_words = pre.whole_words}, .wants_bos = pre.wants_bos};
  add_pieces(pieces, metadata.source(), spec);
  read_merges(metadata[keys::merges], spec.bpe);
  return spec;
}

TokenizerSpec read_sentencepiece(const GgufMetadata& metadata, std::span<const Piece> pieces) {
  TokenizerSpec spec = sentencepiece_spec(pieces, metadata[keys::add_space_prefix].value_or(true),
                                          metadata.source());
  spec.wants_bos = true;
  if (const auto name = metadata[keys::prepend_scheme].as_optional<std::string>()) {
    const auto scheme = hf::find_prepend_scheme(*name);
    if (!scheme) refuse(metadata, keys::prepend_scheme, *name);
    use_metaspace(*scheme, spec);
  }
  return spec;
}

}  // namespace

bool has_tokenizer(const GgufMetadata& metadata) {
  const std::string model = metadata[keys::model].value_or("none");
  return model != "none" && model != "no_vocab";
}

TokenizerSpec read_tokenizer(const GgufMetadata& metadata) {
  if (!has_tokenizer(metadata))
    fail<NotFoundError>(metadata.source(), "the model has no tokenizer");
  const auto model = metadata[keys::model].as<std::string>();
  const bool is_llama = model == "llama";
  if (!is_llama && model != "gpt2") refuse(metadata, keys::model, model);
  if (metadata[keys::add_eos].value_or(false)) refuse(metadata, keys::add_eos, "true");

  std::vector<Piece> pieces = read_pieces(metadata);
  const SpecialIds ids = read_roles(metadata, is_llama, pieces);
  TokenizerSpec spec =
      is_llama ? read_sentencepiece(metadata, pieces) : read_byte_level(metadata, pieces);
  spec.special_ids = ids;
  spec.normalizer.nfc = metadata[keys::nfc].value_or(false);
  spec.wants_bos = metadata[keys::add_bos].value_or(spec.wants_bos && ids.bos);
  if (spec.wants_bos && !ids.bos)
    metadata[keys::add_bos].reject("is true, but there is no BOS token");
  spec.chat_template = metadata[keys::chat_template].as_optional<std::string>();
  return spec;
}

}  // namespace weft::text::gguf
