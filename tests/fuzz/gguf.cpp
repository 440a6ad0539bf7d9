#include "weft/io/gguf.h"

#include "fuzz/inputs.h"
#include "fuzz/targets.h"
#include "weft/io/model_summary.h"
#include "weft/models/export.h"
#include "weft/models/load.h"
#include "weft/ops/creation.h"
#include "weft/ops/quantize.h"
#include "weft/text/chat_template.h"

namespace weft::fuzz {
namespace {

void run_gguf(std::string_view input) {
  const auto files = as_files({{std::string(gguf_file), std::string(input)}});
  const Gguf file(*files);
  if (Tokenizer::present_in(*files)) {
    exercise(Tokenizer::load(*files), sample_text);
    ChatTemplate::find_source(*files);
  }
  if (file.metadata().contains("general.architecture")) {
    exercise(*load_model(*files));
  } else {
    for (const GgufTensor& tensor : file.tensors()) touch(file.read(tensor.name));
  }
  summarize_model(*files);
}

std::string gguf_of(const GgufMetadata& metadata,
                    const std::vector<std::pair<std::string, Tensor>>& tensors = {}) {
  return written_file([&](const auto& path) { save_gguf(path, metadata, tensors); });
}

Seeds gguf_seeds() {
  using Texts = std::vector<std::string>;
  auto tensors = sample_tensors();
  tensors.back().second = quantize(ones({1, 32}), DType::q4_0);
  Seeds seeds{
      gguf_of(GgufMetadata().set("general.alignment", 8U).set("x", 0.5).set("y", Texts{"a", ""}),
              tensors),
      gguf_of(GgufMetadata()
                  .set("tokenizer.ggml.model", "gpt2")
                  .set("tokenizer.ggml.pre", "qwen2")
                  .set("tokenizer.ggml.tokens", Texts{"<s>", "t", "h", "e", "th", "the", "\u0120"})
                  .set("tokenizer.ggml.token_type", std::vector{3, 1, 1, 1, 1, 1, 1})
                  .set("tokenizer.ggml.merges", Texts{"t h", "th e"})
                  .set("tokenizer.ggml.bos_token_id", 0U)
                  .set("tokenizer.chat_template", "{{ messages }}"))};
  const Tokenizer pieces =
      Tokenizer::load(*as_files({{"tokenizer.model", sample_sentencepiece()}}));
  for (const std::string_view architecture : {"gpt2", "llama", "qwen2", "qwen3"}) {
    const auto model = sample_model(architecture, pieces.vocab_size());
    seeds.push_back(written_file([&](const auto& path) {
      export_gguf(*model, architecture == "llama" ? &pieces : nullptr, path);
    }));
  }
  return seeds;
}

}  // namespace

const Target gguf_target{"gguf", run_gguf, gguf_seeds};

}  // namespace weft::fuzz
