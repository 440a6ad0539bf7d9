// Streams a continuation, then shows how surprising each token of the prompt was.
// Usage: generate [MODEL [PROMPT]]
#include <weft/weft.h>

#include <iostream>

int main(int argc, char** argv) try {
  const auto files = weft::open_model_files(argc > 1 ? argv[1] : "openai-community/gpt2");
  const std::string prompt = argc > 2 ? argv[2] : "Hello, my dog is cute";
  const auto model = weft::load_model(*files, {.device = weft::Device::automatic()});
  const auto tokenizer = weft::Tokenizer::load(*files);

  const weft::GenerationConfig config{
      .max_tokens = 40, .sampling = weft::Sampling{.temperature = 0.8, .top_k = 40}, .seed = 7};
  std::cout << prompt;
  weft::generate(*model, tokenizer, prompt, config, [](const weft::StreamedToken& token) {
    std::cout << token.text << std::flush;
    return true;
  });
  std::cout << "\n\n";

  const std::vector<int32_t> ids = tokenizer.encode(prompt);
  const std::vector<float> surprisals = weft::surprisals(*model, ids);
  for (size_t i = 0; i < surprisals.size(); ++i) {
    std::cout << surprisals[i] << " nats\t" << tokenizer.token_bytes(ids[i + 1]) << "\n";
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
