// What a client asks for, read from the body of its request.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "weft/generate/batch.h"
#include "weft/text/chat_template.h"

namespace weft::serve {

enum class Endpoint { completions, chat };

struct Order {
  struct Prompt {
    std::vector<int32_t> ids;
    std::string text;
  };

  /// `choices` of them for each prompt in turn.
  std::vector<BatchRequest> requests() const;

  Endpoint endpoint;
  std::vector<Prompt> prompts;
  int64_t choices = 1;
  BatchRequest settings;  ///< all but the prompt
  bool stream = false;
  bool stream_usage = false;
  bool echo = false;
};

/// Reads orders for one model. Safe to share among threads.
class OrderReader {
 public:
  /// The generator only checks requests. It and the model must outlive the reader.
  OrderReader(const LanguageModel& model, ChatTemplate chat, const BatchGenerator& generator);

  /// Throws ApiError or FormatError.
  Order read(Endpoint endpoint, std::string_view body) const;

 private:
  const LanguageModel& model_;
  ChatTemplate chat_;
  const BatchGenerator& generator_;
};

}  // namespace weft::serve
