// Conversations. chat.ts makes the calls on one of them take turns.

#include "weft/generate/chat.h"

#include "generation.h"

namespace weft::web {
namespace {

struct Chat : Object {
  Chat(std::shared_ptr<Model> owner, ChatTemplate chat_template, ChatConfig config)
      : model(std::move(owner)),
        session(*model->network, std::move(chat_template), std::move(config)) {}

  std::shared_ptr<Model> model;
  ChatSession session;
};

Json chat_piece(const ReplyText& text) {
  return Json::object({{"text", text.content}, {"reasoning", text.reasoning}});
}

Task start_chat(Call& call) {
  const auto model = call.object<Model>(call["model"]);
  ChatConfig config{.system = call["system"].as_optional<std::string>()};
  config.generation.context = call["context"].as_optional<int64_t>();
  const ChatTemplate chat_template = ChatTemplate::load(
      *model->files, model->required_tokenizer(), call["template"].as_optional<std::string>());
  co_return add_object(std::make_shared<Chat>(model, chat_template, config), {model});
}

Task send_message(Call& call) {
  ChatSession& session = call.object<Chat>(call["chat"])->session;
  Speedometer speed;
  session.send(call["message"].as_string(),
               generation_config(call["options"], ChatConfig().generation));
  const ChatReply& reply = session.reply();
  while (!call.cancelled() && session.prefill(prefill_tokens())) co_await call.pause();
  while (!session.done()) {
    co_await call.until([&] { return call.cancelled() || session.poll(); });
    const size_t tokens_before = reply.tokens.size();
    const ReplyText text = call.cancelled() ? session.stop() : session.step();
    if (reply.tokens.size() > tokens_before) speed.count_token();
    if (!text.content.empty() || !text.reasoning.empty()) call.emit(chat_piece(text));
  }
  Json result = chat_piece(reply.text);
  result.set("tokens", reply.tokens);
  result.set("droppedTurns", reply.dropped_turns);
  result.set("finishReason", to_string(reply.finish_reason));
  co_return speed.added_to(result);
}

Task list_messages(Call& call) {
  Json messages = Json::array();
  for (const ChatMessage& one : call.object<Chat>(call["chat"])->session.messages()) {
    messages.push_back(Json::object({{"role", one.role}, {"content", one.content}}));
  }
  co_return messages;
}

Task clear_chat(Call& call) {
  call.object<Chat>(call["chat"])->session.clear();
  co_return Json();
}

const Command chat_command("chat", start_chat);
const Command chat_send_command("chatSend", send_message);
const Command chat_messages_command("chatMessages", list_messages);
const Command chat_clear_command("chatClear", clear_chat);

}  // namespace
}  // namespace weft::web
