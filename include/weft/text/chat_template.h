#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "weft/text/tokenizer.h"

namespace weft {

struct ChatMessage {
  /// "system", "user", "assistant", or another that the template knows.
  std::string role;
  std::string content;
  /// Further members as a JSON object, such as {"reasoning_content": "…"}, or empty.
  std::string extra_json;

  bool operator==(const ChatMessage&) const = default;
};

struct ChatOptions {
  /// Ends with the opening of an assistant's turn.
  bool generation_prompt = true;
  /// The template's further variables as a JSON object, such as {"enable_thinking": false}, or
  /// empty.
  std::string variables_json;
  /// True lets a message that spells a special token, such as "<|im_end|>", become that token, as
  /// in transformers. A message can then forge a turn.
  bool special_tokens_in_messages = false;
};

/// A conversation to train on.
struct ChatExample {
  std::vector<int32_t> ids;
  /// For each id, 1 if the assistant wrote it. That includes what ends its turn.
  std::vector<uint8_t> assistant_mask;
};

/// Lays a conversation out as a model saw it in training, by the model's Jinja template.
/// Immutable, cheap to copy, and safe to share among threads.
///
/// A malformed template, or one past a bound on time or memory, throws FormatError, and one that
/// needs what Weft lacks UnsupportedError. Messages that the template refuses throw ArgumentError.
class ChatTemplate {
 public:
  static constexpr size_t max_source_bytes = size_t{256} << 10;

  /// `source` is Jinja.
  ChatTemplate(std::string source, Tokenizer tokenizer);

  /// `override_source` if given, else the model's own template. A model that has none gets, with
  /// a warning, ChatML if its vocabulary has those tokens, and else a plain transcript.
  static ChatTemplate load(const ModelFiles& files, const Tokenizer& tokenizer,
                           const std::optional<std::string>& override_source = std::nullopt);
  /// The model's own template, from chat_template.jinja, tokenizer_config.json,
  /// chat_template.json or model.gguf. Of several named ones, "default".
  static std::optional<std::string> find_source(const ModelFiles& files);

  const std::string& source() const;
  const Tokenizer& tokenizer() const;

  std::string render(std::span<const ChatMessage> messages, const ChatOptions& options = {}) const;
  /// The ids of render(). They start with BOS only if the template writes it.
  std::vector<int32_t> encode(std::span<const ChatMessage> messages,
                              const ChatOptions& options = {}) const;
  /// Never adds a generation prompt.
  ChatExample encode_example(std::span<const ChatMessage> messages,
                             const ChatOptions& options = {}) const;

  /// The ids that end an assistant's turn: the template's and the tokenizer's. Add the model's.
  const std::vector<int32_t>& end_ids() const;
  /// The text that ends it, where the template has no token for that.
  const std::vector<std::string>& stop_strings() const;

 private:
  struct Impl;
  std::shared_ptr<const Impl> impl_;
};

}  // namespace weft
