#pragma once

#include <string>
#include <vector>

#include "io/json.h"
#include "serve/order.h"
#include "weft/text/think_splitter.h"

namespace weft::serve {

/// Turns an order's events into OpenAI's objects: one at the end, or chunks as they come.
class Reply {
 public:
  Reply(Order order, Tokenizer tokenizer, std::string model_name);

  /// The event's `request` is the index of its choice.
  void add(const BatchEvent& event);
  bool done() const { return unfinished_ == 0; }

  /// Once done().
  Json whole() const;
  /// What is new since the last call, as server-sent events. The last call ends the stream.
  std::string take_chunks();

  static std::string as_event(const Json& data) { return "data: " + data.dump() + "\n\n"; }

 private:
  // What a choice has that has not been sent.
  struct Unsent {
    ReplyText text;
    std::vector<Json> tokens;  // with their log-probabilities
    std::optional<FinishReason> finish_reason;
  };
  struct Choice {
    ThinkSplitter splitter;
    int64_t offset;  // of the next token, in characters from the start of the prompt
    Unsent unsent;
  };

  Json describe_token(const BatchEvent& event, Choice& choice) const;
  Json logprobs_json(const std::vector<Json>& tokens) const;
  Json choice_json(size_t index, const Unsent& part, bool with_role) const;
  Json envelope(Json choices) const;
  Json usage() const;

  Order order_;
  Tokenizer tokenizer_;
  std::string model_name_, id_;
  int64_t created_;
  std::vector<Choice> choices_;
  int64_t unfinished_ = 0;
  int64_t completion_tokens_ = 0, cached_tokens_ = 0;
  bool has_streamed_ = false;
};

}  // namespace weft::serve
