#include <algorithm>
#include <chrono>
#include <future>

#include "command.h"
#include "core/fail.h"
#include "generation_flags.h"
#include "io/text_file.h"
#include "model_flags.h"
#include "output.h"
#include "weft/generate/generator.h"
#include "weft/generate/score.h"
#include "weft/io/npy.h"
#include "weft/text/tokenizer.h"

namespace weft::cli {
namespace {

constexpr uint64_t largest_prompt_file = uint64_t{64} << 20;

std::vector<int32_t> parse_ids(std::string_view list) {
  std::vector<int32_t> ids;
  for (size_t start = 0; !list.empty() && start <= list.size();) {
    const size_t end = std::min(list.find(',', start), list.size());
    std::string_view id = list.substr(start, end - start);
    while (id.starts_with(' ')) id.remove_prefix(1);
    ids.push_back(static_cast<int32_t>(parse_integer("--ids", id, 0, INT32_MAX)));
    start = end + 1;
  }
  return ids;
}

// Prints the text as it becomes certain or, without a tokenizer, the ids.
void stream(TextGenerator& generator, bool as_text) {
  const GenerationResult& result = generator.result();
  std::string prompt = result.text;
  for (size_t i = 0; !as_text && i < result.tokens.size(); ++i) {
    prompt += message("{}{}", i == 0 ? "" : ",", result.tokens[i]);
  }
  print(prompt);
  const auto start = std::chrono::steady_clock::now();
  while (!generator.done()) {
    const StreamedToken token = generator.step();
    print(as_text ? token.text : message(",{}", token.step.token_id));
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  print("\n");
  if (result.steps.empty()) return;
  print_status(message("{} + {} tokens in {:.2f} s, {:.1f} new tokens/s, finished by {}",
                       result.prompt_len, result.steps.size(), elapsed.count(),
                       static_cast<double>(result.steps.size()) / elapsed.count(),
                       to_string(result.finish_reason)));
}

class Generate final : public Command {
  void declare(Flags& flags) override {
    model_.declare(flags);
    flags.option("--prompt", prompt_, "The text to continue");
    flags.option("--prompt-file", prompt_file_, "Read it from a file, or from - (standard input)")
        .value_name("FILE");
    flags.option("--ids", ids_, "The token ids to continue; needs no tokenizer")
        .value_name("1,2,3");
    flags.one_of({"--prompt", "--prompt-file", "--ids"});
    generation_.declare(flags, "The most new tokens (default: 128)");
    flags.option("--logits-out", logits_out_, "Save the f32 logits at the prompt's last position")
        .value_name("F.npy");
  }

  void run(const Context& context) override {
    const GenerationConfig config = generation_.config();
    std::vector<int32_t> prompt = ids_ ? parse_ids(*ids_) : std::vector<int32_t>();
    if (prompt_file_) prompt_ = read_text_file(*prompt_file_, largest_prompt_file);
    const Device device = context.open_device();
    const std::shared_ptr<const ModelFiles> files = model_.open();
    auto tokenizer_meanwhile =
        std::async(load_tokenizer, std::cref(*files), prompt_ || !config.stop.empty());
    const std::unique_ptr<Transformer> model = model_.load(*files, device);
    const std::optional<Tokenizer> tokenizer = tokenizer_meanwhile.get();
    if (prompt_) prompt = tokenizer->encode(*prompt_, {.add_bos = true});

    TextGenerator generator(*model, prompt, config, tokenizer ? &*tokenizer : nullptr);
    if (logits_out_) save_npy(*logits_out_, last_logits(*model, prompt, config.context));
    if (std::ssize(prompt) > generator.context()) {
      warn("the prompt has {} tokens, and the model sees only the last {}", prompt.size(),
           generator.context());
    }
    if (!context.json) return stream(generator, tokenizer.has_value());
    while (!generator.done()) generator.step();
    print(generator.result().to_json() + "\n");
  }

  static std::optional<Tokenizer> load_tokenizer(const ModelFiles& files, bool needed) {
    if (needed) return Tokenizer::load(files);
    if (!Tokenizer::present_in(files)) return std::nullopt;
    try {
      return Tokenizer::load(files);
    } catch (const InputError& error) {
      warn("going on without text: {}", error.what());
      return std::nullopt;
    }
  }

  ModelFlags model_;
  std::optional<std::string> prompt_, prompt_file_, ids_, logits_out_;
  GenerationFlags generation_;
};

const Registration<Generate> generate_command("generate",
                                              "Continue a prompt with a language model");

}  // namespace
}  // namespace weft::cli
