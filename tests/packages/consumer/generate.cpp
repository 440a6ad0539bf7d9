// Usage: generate MODEL PROMPT DEVICE
#include <weft/weft.h>

#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 4) return 2;
  const auto files = weft::open_model_files(argv[1]);
  const auto model = weft::load_model(*files, {.device = weft::Device::open(argv[3])});
  std::cout
      << weft::generate(*model, weft::Tokenizer::load(*files), argv[2], {.max_tokens = 16}).text;
} catch (const weft::Error& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
