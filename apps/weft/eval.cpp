#include <chrono>

#include "command.h"
#include "core/fail.h"
#include "io/text_file.h"
#include "model_flags.h"
#include "output.h"
#include "weft/generate/score.h"

namespace weft::cli {
namespace {

class Eval final : public Command {
  void declare(Flags& flags) override {
    model_.declare(flags);
    flags.option("--file", file_, "The text to score, or - for standard input")
        .value_name("FILE")
        .required();
    flags
        .option("--context", options_.context,
                "The tokens in a window (default: the model's context, at most 4096)")
        .at_least(2);
    flags.option("--max-windows", options_.max_windows, "Score only the first N windows")
        .at_least(1);
    flags.option(
        "--second-halves", options_.second_halves,
        "Score as llama-perplexity does: each window's second half (default context: 512)");
  }

  void run(const Context& context) override {
    const std::string text = read_text_file(file_);
    const LoadedModel loaded = model_.load(context);

    using Clock = std::chrono::steady_clock;
    options_.on_progress = [reported = Clock::now()](int64_t done, int64_t windows) mutable {
      if (Clock::now() - reported < std::chrono::seconds(5)) return;
      print_status(message("window {} of {}", done, windows));
      reported = Clock::now();
    };
    const auto [loss, perplexity, tokens] =
        evaluate(*loaded.model, loaded.tokenizer(), text, options_);
    if (context.json) {
      print_json(Json::object({{"loss", loss}, {"perplexity", perplexity}, {"tokens", tokens}}));
    } else {
      print(message("loss {:.4f}, perplexity {:.3f}, over {} tokens\n", loss, perplexity,
                    with_commas(tokens)));
    }
  }

  ModelFlags model_;
  std::string file_;
  EvalOptions options_;
};

const Registration<Eval> eval_command("eval", "Measure a model's perplexity on a text");

}  // namespace
}  // namespace weft::cli
