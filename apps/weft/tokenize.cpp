#include <optional>

#include "command.h"
#include "io/text_file.h"
#include "output.h"
#include "weft/text/tokenizer.h"

namespace weft::cli {
namespace {

class Tokenize final : public Command {
  void declare(Flags& flags) override {
    flags.model(model_);
    flags.option("--text", text_, "The text to encode");
    flags.option("--file", file_, "A file to encode; - is standard input").value_name("FILE");
    flags.one_of({"--text", "--file"});
    flags.option("--no-special", no_special_, "Read a special token's text as ordinary text");
    flags.option("--pieces", pieces_, "Show each token's text too");
  }

  void run(const Context& context) override {
    const std::string text = file_ ? read_text_file(*file_) : text_;
    const Tokenizer tokenizer = Tokenizer::load(*open_model(model_, ModelParts::tokenizer));
    const std::vector<int32_t> ids = tokenizer.encode(text, {.special_tokens = !no_special_});
    if (context.json) return print_result(tokenizer, ids);
    if (pieces_) return print_pieces(tokenizer, ids);
    std::string line;
    for (const int32_t id : ids) line.append(line.empty() ? "" : " ").append(std::to_string(id));
    print(line + "\n");
  }

  void print_result(const Tokenizer& tokenizer, const std::vector<int32_t>& ids) const {
    Json result = Json::object({{"ids", ids}});
    if (pieces_) {
      Json pieces = Json::array();
      for (const int32_t id : ids) pieces.push_back(tokenizer.token_bytes(id));
      result.set("pieces", pieces);
    }
    print_json(result);
  }

  static void print_pieces(const Tokenizer& tokenizer, const std::vector<int32_t>& ids) {
    std::vector<std::vector<std::string>> rows{{"id", "text"}};
    for (const int32_t id : ids) {
      rows.push_back({std::to_string(id), '"' + escape_controls(tokenizer.token_bytes(id)) + '"'});
    }
    print_table(rows, "rl");
  }

  std::string model_;
  std::string text_;
  std::optional<std::string> file_;
  bool no_special_ = false;
  bool pieces_ = false;
};

const Registration<Tokenize> tokenize_command("tokenize", "Turn text into token ids");

}  // namespace
}  // namespace weft::cli
