// Chooses the reader for a model's files.
#include "core/fail.h"
#include "text/gguf/read.h"
#include "text/hf/format.h"
#include "weft/io/gguf.h"
#include "weft/io/model_files.h"
#include "weft/text/chat_template.h"

namespace weft {
namespace {

/// Encoding does not need the template, so a damaged one must not stop it.
std::optional<std::string> template_to_carry(const ModelFiles& files) {
  try {
    return ChatTemplate::find_source(files);
  } catch (const FormatError& error) {
    warn("the model's chat template is left out: {}", error.what());
    return std::nullopt;
  }
}

}  // namespace

bool Tokenizer::present_in(const ModelFiles& files) {
  return files.contains(gguf_file) ? text::gguf::has_tokenizer(Gguf(files).metadata())
                                   : text::hf::has_tokenizer(files);
}

Tokenizer Tokenizer::load(const ModelFiles& files) {
  if (files.contains(gguf_file)) {
    return text::make_tokenizer(text::gguf::read_tokenizer(Gguf(files).metadata()));
  }
  if (!present_in(files)) {
    fail<NotFoundError>(files.name(),
                        "the model has no tokenizer: it needs tokenizer.json, vocab.json with "
                        "merges.txt, or tokenizer.model");
  }
  text::TokenizerSpec spec = text::hf::read_folder(files);
  spec.chat_template = template_to_carry(files);
  return text::make_tokenizer(std::move(spec));
}

}  // namespace weft
