#include "train/corpus.h"

#include "fuzz/inputs.h"
#include "fuzz/targets.h"
#include "support/files.h"
#include "train/conversations.h"

namespace weft::fuzz {
namespace {

void run_corpus(std::string_view input) {
  static const test::TempDir folder;
  static const ChatTemplate chat("{% for m in messages %}{{ m }}{{ tools }}</s>{% endfor %}",
                                 sample_tokenizer());
  const train::Corpus corpus({folder.write("records.jsonl", input).string()}, "text");
  if (corpus.is_chat()) train::EncodedConversations(corpus, chat).take_rows(256);
}

Seeds corpus_seeds() {
  return {"{\"text\":\"a\\u00e9\"}\r\n\"b\"\n{\"text\":null}", R"([{"text":"a"},"b"])",
          std::string{'\xFF', '\xFE', '"', 0, '\x3D', '\xD8', 0, '\xDE', '"', 0, '\n', 0},
          R"({"messages":[{"role":"user","content":[{"type":"text","text":"a"}]},)"
          R"({"role":"assistant","content":"b","weight":1,"name":"c"}],"tools":[{"n":1.5}]})"};
}

}  // namespace

const Target corpus_target{"corpus", run_corpus, corpus_seeds};

}  // namespace weft::fuzz
