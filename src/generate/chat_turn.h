// What every chat does with an assistant's turn.
#pragma once

#include "weft/generate/config.h"
#include "weft/models/language_model.h"
#include "weft/text/chat_template.h"
#include "weft/text/think_splitter.h"

namespace weft {

/// Makes a generation end where the turn does. End ids that the config already has are kept.
inline void add_turn_ends(GenerationConfig& config, const ChatTemplate& chat_template,
                          const LanguageModel& model) {
  for (const std::string& stop : chat_template.stop_strings()) config.stop.push_back(stop);
  if (config.end_ids) return;
  config.end_ids = model.end_ids();
  for (const int32_t id : chat_template.end_ids()) {
    if (id < model.vocab_size()) config.end_ids->push_back(id);
  }
}

inline void append(ReplyText& text, const ReplyText& more) {
  text.reasoning += more.reasoning;
  text.content += more.content;
}

}  // namespace weft
