#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weft/generate/config.h"
#include "weft/generate/result.h"
#include "weft/models/language_model.h"
#include "weft/text/chat_template.h"
#include "weft/text/think_splitter.h"

namespace weft {

struct ChatConfig {
  std::optional<std::string> system;
  /// For each reply, which also ends when the context is full. The template's stop strings are
  /// added, and so are its end ids unless `end_ids` is set.
  GenerationConfig generation{.max_tokens = std::numeric_limits<int64_t>::max()};
  /// As in ChatOptions.
  std::string variables_json;
};

struct ChatReply {
  ReplyText text;
  std::vector<int32_t> prompt;
  std::vector<int32_t> tokens;  ///< the new ones, with the end id
  int64_t cached_tokens = 0;    ///< the start of the prompt that needed no pass
  int64_t dropped_turns = 0;    ///< to make room for this one
  FinishReason finish_reason = FinishReason::length;
};

/// A conversation. It keeps the KV cache between turns, and runs only the tokens that differ from
/// those in it. When the context fills, it drops the oldest turns, and keeps the system prompt.
class ChatSession {
 public:
  /// The model must outlive the session. Throws GenerationError.
  ChatSession(const LanguageModel& model, ChatTemplate chat_template, ChatConfig config = {});
  ChatSession(ChatSession&&) noexcept;
  ChatSession& operator=(ChatSession&&) noexcept;
  ~ChatSession();

  /// Starts the reply to a user's message. Throws InputError, with nothing changed, if the message
  /// cannot fit, the template refuses it, or the last reply is not done().
  void send(std::string message);
  /// The same with settings for this reply alone, in place of ChatConfig::generation. The context
  /// stays the session's, and a seed is used as it is.
  void send(std::string message, GenerationConfig generation);
  bool done() const;
  /// As TextGenerator::prefill().
  bool prefill(int64_t tokens);
  /// Starts what work it can, and says whether step() would now return without waiting for a GPU.
  bool poll();
  /// Runs part of a long prompt, or waits for the next token, and returns the text that is now
  /// certain. If the model or the device throws, here or in poll(), the turn is forgotten.
  ReplyText step();
  /// Ends the reply where it is, and returns the text that was held back. A turn whose reply has
  /// no token yet is forgotten.
  ReplyText stop();
  /// send(), and step() until done().
  const ChatReply& ask(std::string message);

  /// The last one, so far. Its finish_reason counts once done().
  const ChatReply& reply() const;
  /// The system prompt and the finished turns that have not been dropped.
  const std::vector<ChatMessage>& messages() const;
  /// Forgets all but the system prompt.
  void clear();
  int64_t context() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace weft
