#include <vector>

#include "core/fail.h"
#include "text/spec.h"
#include "text/unicode.h"
#include "weft/text/tokenizer_training.h"

namespace weft {
namespace {

class CharacterTrainer final : public TokenizerTrainer {
 public:
  void add(std::string_view chunk) override {
    pending_ += chunk;
    std::string_view rest = pending_;
    while (!rest.empty()) {
      const text::Utf8Char next = text::first_char(rest);
      if (next.status == text::Utf8Char::Status::cut_short) break;
      if (!next.valid()) refuse(rest);
      seen_[next.code] = true;
      rest.remove_prefix(next.size);
      offset_ += next.size;
    }
    pending_.erase(0, pending_.size() - rest.size());
  }

  void end_document() override {
    if (!pending_.empty()) refuse(pending_);
    offset_ = 0;
  }

  Tokenizer finish() override {
    end_document();
    text::TokenizerSpec spec{.bpe = {.alphabet = text::Alphabet::characters}};
    text::Vocabulary& vocabulary = spec.bpe.vocabulary;
    for (char32_t code = 0; code < seen_.size(); ++code) {
      if (seen_[code]) vocabulary.add(vocabulary.size(), text::to_utf8(code));
    }
    if (vocabulary.size() == 0) fail<ArgumentError>("train tokenizer", "the corpus is empty");
    return text::make_tokenizer(std::move(spec));
  }

 private:
  [[noreturn]] void refuse(std::string_view rest) const {
    fail<FormatError>("train tokenizer",
                      "a character tokenizer needs UTF-8, but the text has {} at offset {}; "
                      "convert it, or use BPE, which takes any bytes",
                      text::describe_first_char(rest), offset_);
  }

  std::vector<bool> seen_ = std::vector<bool>(0x110000);
  std::string pending_;  // the start of a character that the last chunk cut
  uint64_t offset_ = 0;  // in the document
};

}  // namespace

std::unique_ptr<TokenizerTrainer> TokenizerTrainer::characters() {
  return std::make_unique<CharacterTrainer>();
}

}  // namespace weft
