// Chooses the reader for a model's files.
#include "core/fail.h"
#include "text/gguf/read.h"
#include "text/hf/format.h"
#include "weft/io/gguf.h"
#include "weft/io/model_files.h"

namespace weft {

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
  return text::make_tokenizer(text::hf::read_folder(files));
}

}  // namespace weft
