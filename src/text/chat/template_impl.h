#pragma once

#include "text/jinja/interpreter.h"
#include "weft/text/chat_template.h"

namespace weft {

struct ChatTemplate::Impl {
  Impl(std::string jinja_source, Tokenizer vocabulary);

  /// A span's origin is the index of its message, or messages.size() for a variable.
  jinja::Output render(std::span<const ChatMessage> messages, const ChatOptions& options) const;
  /// The ids of the first `size` bytes.
  std::vector<int32_t> encode(const jinja::Output& output, size_t size,
                              const ChatOptions& options) const;

  std::string source;
  jinja::Node root;
  Tokenizer tokenizer;
  /// What the template writes after an assistant's message: a token's text, a stop string, or
  /// nothing if that is unknown.
  std::string turn_end;
  std::vector<int32_t> end_ids;
  std::vector<std::string> stop_strings;

 private:
  std::string text_after_reply() const;
  void find_turn_end();
};

}  // namespace weft
