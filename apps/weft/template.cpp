#include "chat_template_flag.h"
#include "command.h"
#include "output.h"
#include "text/chat/request.h"

namespace weft::cli {
namespace {

class Template final : public Command {
  void declare(Flags& flags) override {
    flags.model(model_);
    template_.declare(flags);
    flags
        .option("--messages", messages_file_,
                R"(Lay out a conversation, {"messages": [...]}; - is standard input)")
        .value_name("FILE");
  }

  void run(const Context& context) override {
    const auto files = open_model(model_, ModelParts::tokenizer);
    const ChatTemplate chat = template_.load(*files, Tokenizer::load(*files));
    if (messages_file_) return lay_out(chat, read_json(*messages_file_), context.json);
    if (!context.json) return print(chat.source());
    print_json(Json::object({{"source", chat.source()},
                             {"end_ids", chat.end_ids()},
                             {"stop_strings", chat.stop_strings()}}));
  }

  // A conversation that the assistant ends is one to train on, and any other is a prompt.
  static void lay_out(const ChatTemplate& chat, const Json& record, bool json) {
    const Json list = record.is_array() ? record : record["messages"];
    std::vector<ChatMessage> messages;
    for (const Json& turn : list.items()) messages.push_back(text::read_chat_message(turn));
    const ChatOptions options{
        .generation_prompt = messages.empty() || messages.back().role != "assistant",
        .variables_json = record.is_array() ? "" : text::read_chat_variables(record)};
    const std::string text = chat.render(messages, options);
    if (!json) return print(text);
    if (options.generation_prompt) {
      return print_json(Json::object({{"text", text}, {"ids", chat.encode(messages, options)}}));
    }
    const ChatExample example = chat.encode_example(messages, options);
    print_json(Json::object(
        {{"text", text}, {"ids", example.ids}, {"assistant_mask", example.assistant_mask}}));
  }

  std::string model_;
  ChatTemplateFlag template_;
  std::optional<std::string> messages_file_;
};

const Registration<Template> template_command(
    "template", "Show a model's chat template, or apply it to messages");

}  // namespace
}  // namespace weft::cli
