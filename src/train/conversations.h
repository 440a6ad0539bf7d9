// From the JSON records of a chat corpus to rows that a model trains on.
#pragma once

#include <string>
#include <vector>

#include "io/json.h"
#include "weft/text/chat_template.h"

namespace weft::train {

class Corpus;

/// The file and line, or item, that a record came from.
inline std::string place_of(const Json& record) { return record.source() + record.field(); }

struct Conversation {
  /// `list` is the member of `record` that holds the messages. Throws FormatError.
  Conversation(const Json& record, const Json& list);

  /// All that it says, to checksum or to learn a tokenizer from.
  std::string text() const;

  std::vector<ChatMessage> messages;
  std::string variables_json;  ///< as in ChatOptions
  std::string place;           ///< its file and line
};

/// A corpus's conversations as tokens.
class EncodedConversations {
 public:
  EncodedConversations(const Corpus& corpus, const ChatTemplate& chat);

  /// In tokens.
  int64_t longest() const;
  /// Cuts each to a row of `context` predictions, and leaves out those that then have no token of
  /// the assistant's. It warns of both, and throws ArgumentError if none is left.
  std::vector<ChatExample> take_rows(int64_t context);

 private:
  std::vector<ChatExample> examples_;
  std::vector<std::string> places_;
};

}  // namespace weft::train
