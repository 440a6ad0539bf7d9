// Generation and scoring work with any model that gives logits. This one counts pairs of bytes.
#include <weft/weft.h>

#include <iostream>

class Bigram : public weft::LanguageModel {
 public:
  explicit Bigram(const std::vector<int32_t>& text) {
    std::vector<float> counts(256 * 256, 1e-4F);
    for (size_t i = 1; i < text.size(); ++i) counts[text[i - 1] * 256 + text[i]] += 1;
    log_counts_ = weft::log(weft::Tensor::from(counts, {256, 256}));
  }

  int64_t context_length() const override { return 64; }
  int64_t vocab_size() const override { return 256; }
  weft::Tensor logits(const weft::Tensor& ids, const weft::Tensor& /*mask*/) const override {
    return weft::embedding(log_counts_, ids);  // (B, T, 256)
  }

 private:
  weft::Tensor log_counts_;
};

int main() try {
  const std::string text = "the weft goes over the warp and then the weft goes under the warp.";
  const std::vector<int32_t> ids(text.begin(), text.end());
  const Bigram model(ids);

  const weft::GenerationResult result = weft::generate(
      model, {'t'},
      {.sampling = weft::Sampling{.top_p = 0.95}, .seed = 1, .end_ids = std::vector<int32_t>{'.'}});
  std::cout << std::string(result.tokens.begin(), result.tokens.end()) << "\n"
            << "perplexity " << weft::evaluate(model, ids).perplexity << "\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
