#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace weft {

class ModelFiles;

/// The bytes [start, end) of a text.
struct TextRange {
  size_t start = 0;
  size_t end = 0;

  bool operator==(const TextRange&) const = default;
};

struct EncodeOptions {
  /// False reads a special token's text, such as "<|endoftext|>", as ordinary text.
  bool special_tokens = true;
  /// Starts with the BOS id if the model asks for one. GPT-2 does not.
  bool add_bos = false;
  /// A special token's text that overlaps one of these is read as ordinary text. They must be in
  /// order, apart, and inside the text. They change nothing else: a word may cross their edges.
  std::span<const TextRange> plain_ranges;
  /// The text goes on from an earlier one, so it does not gain the space that SentencePiece models
  /// put at the start of a text.
  bool continuation = false;
};

struct DecodeOptions {
  /// False leaves special tokens out of the text.
  bool special_tokens = true;
  /// The ids go on from earlier text, as a completion goes on from its prompt, so a first space is
  /// kept. Otherwise SentencePiece models drop it, which suits a whole text or a chat reply.
  bool continuation = false;
};

/// The ids that have a role in the model.
struct SpecialIds {
  std::optional<int32_t> bos;
  std::optional<int32_t> eos;
  std::optional<int32_t> pad;
  std::optional<int32_t> unknown;

  bool operator==(const SpecialIds&) const = default;
};

/// Turns text into token ids and back. Immutable, cheap to copy, and safe to share among threads.
class Tokenizer {
 public:
  /// Reads a GGUF file's vocabulary, tokenizer.json, vocab.json with merges.txt, or
  /// tokenizer.model. A setting that changes the ids and that Weft lacks throws UnsupportedError.
  static Tokenizer load(const ModelFiles& files);
  /// Whether the model has the files that `load` needs.
  static bool present_in(const ModelFiles& files);

  /// Writes tokenizer.json and tokenizer_config.json, which transformers also loads. They keep the
  /// chat template of the model that the tokenizer came from.
  void save(const std::filesystem::path& folder) const;

  /// Bytes that are not UTF-8 are kept. Throws ArgumentError for a character that the vocabulary
  /// cannot spell; a byte that a byte-level vocabulary lacks is left out, with a warning.
  std::vector<int32_t> encode(std::string_view text, const EncodeOptions& options = {}) const;
  /// The tokens' bytes, which need not be UTF-8. Throws IndexError for an unknown id.
  std::string decode(std::span<const int32_t> ids, const DecodeOptions& options = {}) const;

  /// One more than the highest id. A model's embedding may have more rows than this.
  int32_t vocab_size() const;
  /// What the token stands for inside a text: " the" for both "Ġthe" and "▁the". Valid as long as
  /// any copy of the tokenizer lives. Throws IndexError.
  std::string_view token_bytes(int32_t id) const;
  /// The id of the token that has exactly these bytes.
  std::optional<int32_t> find(std::string_view bytes) const;
  bool is_special(int32_t id) const;
  const SpecialIds& special_ids() const;
  /// Whether the model asks for BOS before a prompt.
  bool wants_bos() const;

  // For the library's own use.
  struct Impl;
  explicit Tokenizer(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}
  const Impl& impl() const { return *impl_; }

 private:
  std::shared_ptr<const Impl> impl_;
};

/// Decodes one token at a time into valid UTF-8. It holds back a character until its last byte
/// arrives, and gives U+FFFD for bytes that cannot be part of one.
class StreamDecoder {
 public:
  explicit StreamDecoder(Tokenizer tokenizer, const DecodeOptions& options = {});

  /// The text that `id` completes, which may be empty. An id in the padding of a model's
  /// embedding, past the tokenizer's vocabulary, has no text.
  std::string push(int32_t id);
  /// Ends the stream: U+FFFD if a character was cut short, else nothing.
  std::string finish();

 private:
  Tokenizer tokenizer_;
  DecodeOptions options_;
  std::string pending_;
};

}  // namespace weft
