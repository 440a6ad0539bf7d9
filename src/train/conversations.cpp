#include "train/conversations.h"

#include <algorithm>

#include "core/fail.h"
#include "text/chat/request.h"
#include "train/corpus.h"

namespace weft::train {
namespace {

ChatMessage read_message(const Json& turn) {
  if (turn["weight"].value_or(1.0) != 1) {
    turn["weight"].reject("must be 1: every turn of the assistant's counts");
  }
  return text::read_chat_message(turn);
}

/// Nothing comes before the first token, so it is never predicted.
bool has_target(const ChatExample& example) {
  const std::vector<uint8_t>& mask = example.assistant_mask;
  return !mask.empty() && std::find(mask.begin() + 1, mask.end(), 1) != mask.end();
}

/// The conversations that met one fate.
struct Tally {
  void add(const std::string& place) {
    if (count++ == 0) first = place;
  }
  void report(size_t total, std::string_view fate) const {
    if (count > 0) warn("{} of {} conversations {} (the first is {})", count, total, fate, first);
  }

  size_t count = 0;
  std::string first;
};

}  // namespace

Conversation::Conversation(const Json& record, const Json& list) : place(place_of(record)) {
  for (const Json& turn : list.items()) messages.push_back(read_message(turn));
  if (messages.empty()) list.reject("is empty");
  variables_json = text::read_chat_variables(record);
}

std::string Conversation::text() const {
  std::string all = variables_json;
  for (const ChatMessage& turn : messages) {
    all += message("{}\n{}{}\n", turn.role, turn.content, turn.extra_json);
  }
  return all;
}

EncodedConversations::EncodedConversations(const Corpus& corpus, const ChatTemplate& chat) {
  corpus.read({.add_conversation = [&](const Conversation& conversation) {
    try {
      examples_.push_back(chat.encode_example(conversation.messages,
                                              {.variables_json = conversation.variables_json}));
    } catch (const InputError& error) {
      fail<FormatError>(conversation.place, "{}", error.what());
    }
    places_.push_back(conversation.place);
  }});
}

int64_t EncodedConversations::longest() const {
  size_t most = 0;
  for (const ChatExample& example : examples_) most = std::max(most, example.ids.size());
  return static_cast<int64_t>(most);
}

std::vector<ChatExample> EncodedConversations::take_rows(int64_t context) {
  const auto limit = static_cast<size_t>(context) + 1;
  std::vector<ChatExample> rows;
  Tally unanswered, cut, lost;
  for (size_t i = 0; i < examples_.size(); ++i) {
    ChatExample& example = examples_[i];
    if (!has_target(example)) {
      unanswered.add(places_[i]);
      continue;
    }
    if (example.ids.size() > limit) {
      example.ids.resize(limit);
      example.assistant_mask.resize(limit);
      (has_target(example) ? cut : lost).add(places_[i]);
    }
    if (has_target(example)) rows.push_back(std::move(example));
  }
  const size_t total = examples_.size();
  unanswered.report(total, "are left out, as no role in them is \"assistant\"");
  cut.report(total,
             message("are cut at the context of {}; raise --context to keep their ends", context));
  lost.report(total, message("are left out, as the context of {} ends before the assistant speaks",
                             context));
  if (rows.empty()) {
    fail<ArgumentError>("train", "no conversation has a reply within the context of {}", context);
  }
  examples_.clear();
  return rows;
}

}  // namespace weft::train
