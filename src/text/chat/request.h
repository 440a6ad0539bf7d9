// Conversations in OpenAI's JSON form.
#pragma once

#include "io/json.h"
#include "weft/text/chat_template.h"

namespace weft::text {

/// Its content is a string, a list of text parts, or null beside a call of a tool. Throws
/// FormatError.
ChatMessage read_chat_message(const Json& turn);

/// ChatOptions::variables_json, from the members "chat_template_kwargs" and "tools".
std::string read_chat_variables(const Json& record);

}  // namespace weft::text
