#include "text/gguf/format.h"

#include "text/split_patterns.h"

namespace weft::text::gguf {

const std::vector<PreTokenizer>& pre_tokenizers() {
  static const std::vector<PreTokenizer> table{
      {.names = {"gpt-2", "phi-2", "mpt", "olmo", "jais", "gigachat", "mellum", "exaone4",
                 "trillion"},
       .words = {.gpt2_pattern = true}},
      {.names = {"llama-bpe", "llama3", "llama-v3", "falcon3"},
       .words = {.rules = {{patterns::llama3}}},
       .whole_words = true,
       .wants_bos = true},
      {.names = {"smaug-bpe", "dbrx"}, .words = {.rules = {{patterns::llama3}}}},
      {.names = {"smollm", "starcoder", "refact", "command-r", "codeshell", "exaone", "minerva-7b"},
       .words = {.rules = {{patterns::digit}}, .gpt2_pattern = true}},
      {.names = {"qwen2", "deepseek-r1-qwen", "stablelm2", "megrez", "hunyuan"},
       .words = {.rules = {{patterns::qwen2}}}},
      {.names = {"default"},
       .words = {.rules = {{R"([\p{P}$+<=>^~|]+)"},
                           {patterns::gpt2},
                           {patterns::digits},
                           {"[0-9]{3}"}}}},
  };
  return table;
}

}  // namespace weft::text::gguf
