#include <algorithm>

#include "core/fail.h"
#include "io/json.h"
#include "text/chat/template_impl.h"

namespace weft {
namespace {

using jinja::Dict;
using jinja::Text;
using jinja::Value;

Dict read_object(const std::string& json, std::string_view name, int origin) {
  if (json.empty()) return {};
  const Json object = Json::parse(json, name);
  if (!object.is_object()) object.reject("must be an object");
  return Value::from_json(object, origin).dict();
}

// Templates build tokens from a role, as in '<|' + role + '|>', so a plain word counts as theirs.
int role_origin(std::string_view role, int origin) {
  const bool plain = role.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") == std::string::npos;
  return plain ? jinja::from_template : origin;
}

Value message_values(std::span<const ChatMessage> messages) {
  jinja::List list;
  for (const ChatMessage& entry : messages) {
    const auto origin = static_cast<int>(list.size());
    Dict members;
    members.set_name("role", Text(entry.role, role_origin(entry.role, origin)));
    members.set_name("content", Text(entry.content, origin));
    const Dict extra = read_object(entry.extra_json, "chat message", origin);
    for (const auto& [key, value] : extra.entries) members.set(key, value);
    list.emplace_back(std::move(members));
  }
  return list;
}

Dict default_variables(const Tokenizer& tokenizer) {
  const SpecialIds& ids = tokenizer.special_ids();
  Dict variables;
  for (const auto& [name, id] : {std::pair{"bos_token", ids.bos},
                                 {"eos_token", ids.eos},
                                 {"pad_token", ids.pad},
                                 {"unk_token", ids.unknown}}) {
    if (id) variables.set_name(name, Text(tokenizer.token_bytes(*id)));
  }
  for (const char* name : {"tools", "documents"}) variables.set_name(name, Value::none());
  return variables;
}

jinja::Node parse_source(std::string_view source) {
  if (source.empty()) fail<FormatError>("chat template", "it is empty");
  if (source.size() > ChatTemplate::max_source_bytes) {
    fail<FormatError>("chat template", "it is longer than {}",
                      format_bytes(ChatTemplate::max_source_bytes));
  }
  return jinja::parse(source);
}

}  // namespace

ChatTemplate::Impl::Impl(std::string jinja_source, Tokenizer vocabulary)
    : source(std::move(jinja_source)),
      root(parse_source(source)),
      tokenizer(std::move(vocabulary)) {
  try {
    find_turn_end();
  } catch (const InputError&) {
    turn_end.clear();  // it may refuse this conversation and accept others
  }
  const std::optional<int32_t> eos = tokenizer.special_ids().eos;
  if (eos && std::ranges::find(end_ids, *eos) == end_ids.end()) end_ids.push_back(*eos);
}

std::string ChatTemplate::Impl::text_after_reply() const {
  const ChatMessage messages[] = {{"user", "Hello"}, {"assistant", "Hello"}, {"user", "Hello"}};
  const jinja::Output output = render(messages, {});
  const auto reply = std::ranges::find(output.spans, 1, &jinja::Span::origin);
  if (output.spans.end() - reply < 2) return "";
  return output.text.substr(reply->end, reply[1].begin - reply->end);
}

void ChatTemplate::Impl::find_turn_end() {
  const std::string between = text_after_reply();
  const std::string_view visible = jinja::strip_leading_space(between);
  if (visible.empty()) return;
  const std::vector<int32_t> ids = tokenizer.encode(visible, {.continuation = true});
  if (!ids.empty() && tokenizer.is_special(ids.front())) {
    turn_end = tokenizer.token_bytes(ids.front());
    end_ids.push_back(ids.front());
  } else {
    const size_t line_end = between.find('\n', between.size() - visible.size());
    turn_end = jinja::strip_trailing_space(std::string_view(between).substr(0, line_end));
    stop_strings.push_back(turn_end);
  }
}

jinja::Output ChatTemplate::Impl::render(std::span<const ChatMessage> messages,
                                         const ChatOptions& options) const {
  const jinja::Budget budget;
  Dict variables = default_variables(tokenizer);
  const Dict given =
      read_object(options.variables_json, "chat variables", static_cast<int>(messages.size()));
  for (const auto& [name, value] : given.entries) variables.set(name, value);
  variables.set_name("messages", message_values(messages));
  variables.set_name("add_generation_prompt", options.generation_prompt);
  return jinja::render(root, std::move(variables));
}

std::vector<int32_t> ChatTemplate::Impl::encode(const jinja::Output& output, size_t size,
                                                const ChatOptions& options) const {
  std::vector<TextRange> plain;
  for (const jinja::Span& span : output.spans) {
    if (options.special_tokens_in_messages || span.begin >= size) break;
    if (plain.empty() || plain.back().end < span.begin) plain.push_back({span.begin});
    plain.back().end = std::min(span.end, size);
  }
  return tokenizer.encode(std::string_view(output.text).substr(0, size), {.plain_ranges = plain});
}

ChatTemplate::ChatTemplate(std::string source, Tokenizer tokenizer)
    : impl_(std::make_shared<const Impl>(std::move(source), std::move(tokenizer))) {}

const std::string& ChatTemplate::source() const { return impl_->source; }
const Tokenizer& ChatTemplate::tokenizer() const { return impl_->tokenizer; }
const std::vector<int32_t>& ChatTemplate::end_ids() const { return impl_->end_ids; }
const std::vector<std::string>& ChatTemplate::stop_strings() const { return impl_->stop_strings; }

std::string ChatTemplate::render(std::span<const ChatMessage> messages,
                                 const ChatOptions& options) const {
  return impl_->render(messages, options).text;
}

std::vector<int32_t> ChatTemplate::encode(std::span<const ChatMessage> messages,
                                          const ChatOptions& options) const {
  const jinja::Output output = impl_->render(messages, options);
  return impl_->encode(output, output.text.size(), options);
}

}  // namespace weft
