#include <filesystem>
#include <optional>

#include "command.h"
#include "core/fail.h"
#include "io/text_file.h"
#include "output.h"
#include "weft/text/tokenizer_training.h"

namespace weft::cli {
namespace {

class MakeTokenizer final : public Command {
  void declare(Flags& flags) override {
    flags.option("--out", out_, "The folder to write to").value_name("DIR").required();
    flags.option("--data", data_, "A text file to learn from; may repeat").value_name("FILE");
    flags.option("--vocab-size", vocab_size_, "Learn a byte-level BPE of this many tokens");
    flags.option("--characters", characters_, "Make one token for each character");
    flags.option("--from", from_, "Rewrite a model's tokenizer").value_name("MODEL");
    flags.one_of({"--vocab-size", "--characters", "--from"});
  }

  void run(const Context& context) override {
    if (from_.has_value() != data_.empty()) {
      fail<ArgumentError>(where, from_ ? "--from takes no --data" : "--data is required");
    }
    for (const char* name : {"tokenizer.json", "tokenizer_config.json"}) {
      const auto path = std::filesystem::path(out_) / name;
      if (std::error_code ignored; std::filesystem::exists(path, ignored)) {
        fail<ArgumentError>(where, "{} exists; remove it or choose another --out", path);
      }
    }
    const Tokenizer tokenizer =
        from_ ? Tokenizer::load(*open_model(*from_, ModelParts::tokenizer)) : train();
    tokenizer.save(out_);

    const int32_t size = tokenizer.vocab_size();
    if (vocab_size_ && size < *vocab_size_) {
      warn("the corpus has repeated pairs for only {} of the {} tokens", size, *vocab_size_);
    }
    if (context.json) return print_json(Json::object({{"vocab_size", size}}));
    print(message("Wrote {} tokens to {}\n", with_commas(size), out_));
  }

  Tokenizer train() const {
    const auto trainer = characters_ ? TokenizerTrainer::characters()
                                     : TokenizerTrainer::bpe({.vocab_size = *vocab_size_});
    for (const std::string& file : data_) {
      trainer->add(read_text_file(file));
      trainer->end_document();
    }
    return trainer->finish();
  }

  static constexpr std::string_view where = "make-tokenizer";

  std::string out_;
  std::vector<std::string> data_;
  std::optional<int32_t> vocab_size_;
  bool characters_ = false;
  std::optional<std::string> from_;
};

const Registration<MakeTokenizer> make_tokenizer_command(
    "make-tokenizer", "Learn a tokenizer from text, and save it");

}  // namespace
}  // namespace weft::cli
