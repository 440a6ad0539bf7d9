#include "serve/reply.h"

#include <algorithm>
#include <ctime>
#include <random>
#include <utility>

#include "core/fail.h"
#include "generate/chat_turn.h"
#include "io/text_file.h"

namespace weft::serve {
namespace {

// JSON has no infinity, and OpenAI writes this.
constexpr float lowest_logprob = -9999;

std::string random_id(Endpoint endpoint) {
  std::random_device entropy;
  return message("{}-{:08x}{:08x}{:08x}", endpoint == Endpoint::chat ? "chatcmpl" : "cmpl",
                 entropy(), entropy(), entropy());
}

int64_t count_characters(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](char byte) { return (byte & 0xC0) != 0x80; });
}

// The padding of a model's embedding has none.
std::string_view bytes_of(int32_t id, const Tokenizer& tokenizer) {
  return id < tokenizer.vocab_size() ? tokenizer.token_bytes(id) : "";
}

std::string name_of(std::string_view bytes) {
  if (is_valid_utf8(bytes)) return std::string(bytes);
  std::string name = "bytes:";
  for (const char byte : bytes) name += message("\\x{:02x}", static_cast<uint8_t>(byte));
  return name;
}

float finite(float logprob) { return logprob > lowest_logprob ? logprob : lowest_logprob; }

Json chat_token(const TokenLogprob& token, const Tokenizer& tokenizer) {
  const std::string_view bytes = bytes_of(token.token_id, tokenizer);
  return Json::object({{"token", name_of(bytes)},
                       {"logprob", finite(token.logprob)},
                       {"bytes", std::vector<uint8_t>(bytes.begin(), bytes.end())}});
}

}  // namespace

Reply::Reply(Order order, Tokenizer tokenizer, std::string model_name)
    : order_(std::move(order)),
      tokenizer_(std::move(tokenizer)),
      model_name_(std::move(model_name)),
      id_(random_id(order_.endpoint)),
      created_(std::time(nullptr)) {
  for (const Order::Prompt& prompt : order_.prompts) {
    Choice choice{ThinkSplitter(prompt.text), count_characters(prompt.text)};
    if (order_.echo) choice.unsent.text.content = prompt.text;
    choices_.insert(choices_.end(), order_.choices, choice);
  }
  unfinished_ = std::ssize(choices_);
}

void Reply::add(const BatchEvent& event) {
  Choice& choice = choices_[event.request];
  Unsent& unsent = choice.unsent;
  if (order_.endpoint == Endpoint::chat) {
    append(unsent.text, choice.splitter.push(event.text));
    if (event.finish_reason) append(unsent.text, choice.splitter.finish());
  } else {
    unsent.text.content += event.text;
  }
  if (event.step) ++completion_tokens_;
  if (event.step && order_.settings.logprobs && event.finish_reason != FinishReason::eos) {
    unsent.tokens.push_back(describe_token(event, choice));
  }
  if (!event.finish_reason) return;
  unsent.finish_reason = event.finish_reason;
  --unfinished_;
  // A prompt counts once, however many choices it has.
  if (event.request % order_.choices == 0) cached_tokens_ += event.cached_tokens;
}

// For completions, the token's item of each of the lists in `logprobs`.
Json Reply::describe_token(const BatchEvent& event, Choice& choice) const {
  const TokenLogprob chosen{event.step->token_id, event.logprob};
  if (order_.endpoint == Endpoint::chat) {
    Json top = Json::array();
    for (const TokenLogprob& token : event.top_logprobs)
      top.push_back(chat_token(token, tokenizer_));
    return chat_token(chosen, tokenizer_).set("top_logprobs", top);
  }
  Json top = Json::object();
  const auto add_to_top = [&](const TokenLogprob& token) {
    const std::string name = name_of(bytes_of(token.token_id, tokenizer_));
    if (!top.contains(name)) top.set(name, finite(token.logprob));
  };
  std::ranges::for_each(event.top_logprobs, add_to_top);
  add_to_top(chosen);
  const std::string_view bytes = bytes_of(chosen.token_id, tokenizer_);
  return Json::object(
      {{"tokens", name_of(bytes)},
       {"token_logprobs", finite(chosen.logprob)},
       {"top_logprobs", top},
       {"text_offset", std::exchange(choice.offset, choice.offset + count_characters(bytes))}});
}

Json Reply::logprobs_json(const std::vector<Json>& tokens) const {
  if (!order_.settings.logprobs) return {};
  if (order_.endpoint == Endpoint::chat) {
    return Json::object({{"content", tokens}, {"refusal", nullptr}});
  }
  Json lists = Json::object();
  for (const char* name : {"tokens", "token_logprobs", "top_logprobs", "text_offset"}) {
    Json list = Json::array();
    for (const Json& token : tokens) list.push_back(token[name]);
    lists.set(name, list);
  }
  return lists;
}

Json Reply::choice_json(size_t index, const Unsent& part, bool with_role) const {
  Json choice = Json::object({{"index", index}});
  if (order_.endpoint == Endpoint::chat) {
    Json said = with_role ? Json::object({{"role", "assistant"}}) : Json::object();
    if (with_role || !part.text.content.empty()) said.set("content", part.text.content);
    if (!part.text.reasoning.empty()) said.set("reasoning_content", part.text.reasoning);
    choice.set(order_.stream ? "delta" : "message", said);
  } else {
    choice.set("text", part.text.content);
  }
  const char* reason = part.finish_reason == FinishReason::length ? "length" : "stop";
  return choice.set("logprobs", logprobs_json(part.tokens))
      .set("finish_reason", part.finish_reason ? Json(reason) : Json());
}

Json Reply::envelope(Json choices) const {
  const char* chat_object = order_.stream ? "chat.completion.chunk" : "chat.completion";
  Json object =
      Json::object({{"id", id_},
                    {"object", order_.endpoint == Endpoint::chat ? chat_object : "text_completion"},
                    {"created", created_},
                    {"model", model_name_},
                    {"choices", std::move(choices)}});
  if (order_.stream_usage) object.set("usage", nullptr);
  return object;
}

Json Reply::usage() const {
  int64_t prompt_tokens = 0;
  for (const Order::Prompt& prompt : order_.prompts) prompt_tokens += std::ssize(prompt.ids);
  return Json::object(
      {{"prompt_tokens", prompt_tokens},
       {"completion_tokens", completion_tokens_},
       {"total_tokens", prompt_tokens + completion_tokens_},
       {"prompt_tokens_details", Json::object({{"cached_tokens", cached_tokens_}})}});
}

Json Reply::whole() const {
  Json choices = Json::array();
  for (size_t i = 0; i < choices_.size(); ++i) {
    choices.push_back(choice_json(i, choices_[i].unsent, true));
  }
  return envelope(choices).set("usage", usage());
}

std::string Reply::take_chunks() {
  const bool opens = !std::exchange(has_streamed_, true) && order_.endpoint == Endpoint::chat;
  std::string events;
  for (size_t i = 0; i < choices_.size(); ++i) {
    const Unsent part = std::exchange(choices_[i].unsent, {});
    if (opens || part.text != ReplyText() || !part.tokens.empty() || part.finish_reason) {
      events += as_event(envelope(Json::array({choice_json(i, part, opens)})));
    }
  }
  if (!done()) return events;
  if (order_.stream_usage) events += as_event(envelope(Json::array()).set("usage", usage()));
  return events + "data: [DONE]\n\n";
}

}  // namespace weft::serve
