// Generation and chat, a step at a time: Python runs the loops, so Ctrl-C ends them.
#include "binding.h"
#include "weft/generate/chat.h"
#include "weft/generate/generator.h"
#include "weft/models/transformer.h"

namespace weft::python {
namespace {

void bind_text_generator(nb::module_& module) {
  nb::class_<TextGenerator>(module, "TextGenerator")
      .def(
          "__init__",
          [](TextGenerator* self, const Transformer& model, const std::vector<int32_t>& prompt,
             std::string_view config, const Tokenizer* tokenizer) {
            new (self) TextGenerator(model, prompt, GenerationConfig::from_json(config), tokenizer);
          },
          "model"_a, "prompt"_a, "config"_a, "tokenizer"_a.none(), nb::keep_alive<1, 2>(), no_gil)
      .def("done", &TextGenerator::done)
      .def("step",
           [](TextGenerator& self) {
             const auto [step, text] = [&] {
               const WithoutGil released;
               return self.step();
             }();
             return fields("text", text, "position", step.position, "token_id", step.token_id,
                           "probability", step.probability, "logit", step.logit);
           })
      .def("result", [](const TextGenerator& self) {
        const GenerationResult& result = self.result();
        return fields("text", result.text, "prompt_len", result.prompt_len, "tokens", result.tokens,
                      "finish_reason", to_string(result.finish_reason));
      });
}

void bind_chat_session(nb::module_& module) {
  nb::class_<ChatSession>(module, "ChatSession")
      .def(
          "__init__",
          [](ChatSession* self, const Transformer& model, const ChatTemplate& chat_template,
             const std::optional<std::string>& system, std::string_view config,
             const std::string& variables) {
            new (self) ChatSession(model, chat_template,
                                   {system, GenerationConfig::from_json(config), variables});
          },
          "model"_a, "template"_a, "system"_a.none(), "config"_a, "variables"_a,
          nb::keep_alive<1, 2>(), no_gil)
      .def("send", nb::overload_cast<std::string>(&ChatSession::send), no_gil)
      .def("done", &ChatSession::done)
      .def(
          "step", [](ChatSession& self) { return self.step().content; }, no_gil)
      .def(
          "stop", [](ChatSession& self) { self.stop(); }, no_gil)
      .def("clear", &ChatSession::clear, no_gil)
      .def("reply",
           [](const ChatSession& self) {
             const ChatReply& reply = self.reply();
             return fields("content", reply.text.content, "reasoning", reply.text.reasoning,
                           "tokens", reply.tokens, "finish_reason", to_string(reply.finish_reason));
           })
      .def("messages", [](const ChatSession& self) {
        std::vector<std::pair<std::string, std::string>> turns;
        for (const ChatMessage& each : self.messages()) turns.emplace_back(each.role, each.content);
        return turns;
      });
}

const Family generate_family("generate", [](nb::module_& module) {
  bind_text_generator(module);
  bind_chat_session(module);
});

}  // namespace
}  // namespace weft::python
