#include "text/chat/request.h"

namespace weft::text {
namespace {

std::string dump_unless_empty(const Json& object) {
  return object.members().empty() ? "" : object.dump();
}

std::string read_content(const Json& turn) {
  const Json content = turn["content"];
  if (content.is_null() && !turn["tool_calls"].is_null()) return "";
  if (!content.is_array()) return content.as_string();
  std::string text;
  for (const Json& part : content.items()) {
    if (part["type"].as_string() != "text") part["type"].reject("must be \"text\"");
    text += part["text"].as_string();
  }
  return text;
}

}  // namespace

ChatMessage read_chat_message(const Json& turn) {
  ChatMessage read{.role = turn["role"].as_string(), .content = read_content(turn)};
  Json extra = Json::object();
  for (const auto& [key, value] : turn.members()) {
    // Exported tables give each message the keys of all the others, as nulls.
    if (key != "role" && key != "content" && !value.is_null()) extra.set(key, value);
  }
  read.extra_json = dump_unless_empty(extra);
  return read;
}

std::string read_chat_variables(const Json& record) {
  Json variables = Json::object();
  if (const Json given = record["chat_template_kwargs"]; !given.is_null()) {
    for (const auto& [key, value] : given.members()) variables.set(key, value);
  }
  if (const Json tools = record["tools"]; !tools.is_null()) variables.set("tools", tools);
  return dump_unless_empty(variables);
}

}  // namespace weft::text
