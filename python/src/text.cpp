// Tokenizers and chat templates.
#include <nanobind/stl/tuple.h>

#include "binding.h"
#include "model_files.h"
#include "weft/text/chat_template.h"
#include "weft/text/tokenizer_training.h"

namespace weft::python {
namespace {

// The role, the content, and further members as JSON.
using MessageTuples = std::vector<std::tuple<std::string, std::string, std::string>>;

std::vector<ChatMessage> as_messages(const MessageTuples& tuples) {
  std::vector<ChatMessage> messages;
  messages.reserve(tuples.size());
  for (const auto& [role, content, extra] : tuples) messages.push_back({role, content, extra});
  return messages;
}

template <class Result>
auto over_messages(Result (ChatTemplate::*method)(std::span<const ChatMessage>, const ChatOptions&)
                       const) {
  return [method](const ChatTemplate& self, const MessageTuples& messages, bool generation_prompt,
                  const std::string& variables) {
    return (self.*method)(as_messages(messages), {generation_prompt, variables});
  };
}

nb::bytes decode_bytes(const Tokenizer& self, const std::vector<int32_t>& ids, bool special) {
  const std::string bytes = self.decode(ids, {.special_tokens = special});
  return nb::bytes(bytes.data(), bytes.size());
}

const Family text_family("text", [](nb::module_& module) {
  nb::class_<Tokenizer>(module, "Tokenizer")
      .def_static(
          "load", [](const OpenedFiles& from) { return Tokenizer::load(*from.files); }, no_gil)
      .def_static("present_in",
                  [](const OpenedFiles& from) { return Tokenizer::present_in(*from.files); })
      .def("save", &Tokenizer::save, no_gil)
      .def(
          "encode",
          [](const Tokenizer& self, std::string_view text, bool special, bool add_bos) {
            return self.encode(text, {.special_tokens = special, .add_bos = add_bos});
          },
          no_gil)
      .def("decode", decode_bytes)
      .def("vocab_size", &Tokenizer::vocab_size)
      .def("bos", [](const Tokenizer& self) { return self.special_ids().bos; })
      .def("eos", [](const Tokenizer& self) { return self.special_ids().eos; });

  nb::class_<TokenizerTrainer>(module, "Trainer")
      .def_static("characters", TokenizerTrainer::characters)
      .def_static("bpe", [](int32_t size) { return TokenizerTrainer::bpe({.vocab_size = size}); })
      .def(
          "add_document",
          [](TokenizerTrainer& self, std::string_view text) {
            self.add(text);
            self.end_document();
          },
          no_gil)
      .def("finish", &TokenizerTrainer::finish, no_gil);

  nb::class_<ChatTemplate>(module, "ChatTemplate")
      .def(nb::init<std::string, Tokenizer>())
      .def_static(
          "load",
          [](const OpenedFiles& from, const Tokenizer& tokenizer) {
            return ChatTemplate::load(*from.files, tokenizer);
          },
          no_gil)
      .def("render", over_messages(&ChatTemplate::render), no_gil)
      .def("encode", over_messages(&ChatTemplate::encode), no_gil);
});

}  // namespace
}  // namespace weft::python
