// TextTraining, and the copy and the export of what it trains.
#include <algorithm>

#include "support/devices.h"
#include "support/models.h"
#include "weft/generate/generator.h"
#include "weft/io/model_files.h"
#include "weft/models/copy.h"
#include "weft/models/create.h"
#include "weft/models/export.h"
#include "weft/train/digits.h"
#include "weft/train/text_training.h"

namespace weft::test {
namespace {

// In Unicode order "!" is token 2, which GGUF takes by default for the end of a text.
std::string sung_text() {
  std::string text;
  for (int i = 0; i < 60; ++i) text += "la la! naïve 中\n";
  return text;
}

const TrainConfig small_run{
    .layers = 1, .heads = 2, .width = 32, .context = 16, .steps = 80, .lr = 1e-2};

std::vector<double> losses_until_done(TextTraining& training) {
  std::vector<double> losses;
  while (!training.done()) losses.push_back(training.step().loss);
  return losses;
}

TEST(TextTraining, LearnsAndPausesChangeNothing) {
  TextTraining whole(sung_text(), small_run, Device::cpu());
  const std::vector<double> expected = losses_until_done(whole);
  EXPECT_LT(expected.back(), expected.front() / 4);

  TextTraining parted("\xEF\xBB\xBF" + sung_text(), small_run, Device::cpu());
  parted.run_for(30);
  std::vector<double> losses = losses_until_done(parted);
  EXPECT_EQ(losses.size(), 30U);
  generate(*parted.model(), parted.tokenizer(), "la", {.max_tokens = 3});
  parted.run_for(1000);
  std::ranges::copy(losses_until_done(parted), std::back_inserter(losses));
  EXPECT_EQ(losses, expected);
}

TEST(TextTraining, ExportsAFileThatWritesTheSameText) {
  TextTraining training(sung_text(), small_run, Device::cpu());
  losses_until_done(training);
  const TempDir folder;
  export_gguf(*training.model(), &training.tokenizer(), folder.path() / "sung.gguf");
  const auto files = ModelFiles::from_path(folder.path() / "sung.gguf");
  const GenerationResult result = generate(*load_model(*files, {.dtype = DType::f32}),
                                           Tokenizer::load(*files), " 中\n", {.max_tokens = 12});
  EXPECT_EQ(result.text, " 中\nla la! naïve");
  EXPECT_EQ(result, generate(*training.model(), training.tokenizer(), " 中\n", {.max_tokens = 12}));
}

TEST(TextTraining, TunesACopyAndCanFreezeItsEmbeddings) {
  const TextTraining base(sung_text(), small_run, Device::cpu());
  TextTraining tuned(sung_text(), {.freeze = {{"embeddings"}}, .steps = 3}, *base.model(),
                     base.tokenizer());
  losses_until_done(tuned);
  const auto before = base.model()->named_parameters(), after = tuned.model()->named_parameters();
  for (size_t i = 0; i < before.size(); ++i) {
    EXPECT_EQ(before[i].tensor.to_vector() != after[i].tensor.to_vector(),
              before[i].name.starts_with("h."))
        << before[i].name;
  }
}

TEST(CopyAndExport, KeepTheLogitsOfEachArchitecture) {
  const Tensor ids = Tensor::from(some_ids(6), {1, 6});
  const TempDir folder;
  for (const std::string architecture : {"gpt2", "llama", "qwen3", "ddl"}) {
    const auto model = create_model(architecture, {67, 8, 32, 2, 2});
    const Tensor expected = model->logits(ids);
    EXPECT_TRUE(is_close(copy_model(*model)->logits(ids), expected, 1e-6)) << architecture;
    const auto path = folder.path() / (architecture + ".gguf");
    if (architecture == "ddl") {
      EXPECT_THROW(export_gguf(*model, nullptr, path), UnsupportedError);
      continue;
    }
    export_gguf(*model, nullptr, path);
    EXPECT_TRUE(
        is_close(load_model(path.string(), {.dtype = DType::f32})->logits(ids), expected, 1e-6))
        << architecture;
  }
}

TEST(PrepareDigit, IgnoresWhereHowLargeAndHowDarkADrawingIs) {
  const auto letter_l = [](int64_t side, int64_t corner, int64_t stroke, uint8_t ink) {
    std::vector<uint8_t> pixels(side * side);
    for (int64_t y = 0; y < 5 * stroke; ++y) {
      std::fill_n(&pixels[(corner + y) * side + corner], y < 4 * stroke ? stroke : 3 * stroke, ink);
    }
    return prepare_digit(Tensor::from(pixels, {side, side})).to_vector<uint8_t>();
  };
  // At 20 × 12 its centre of mass is at row 12.4 and column 3.2, which go to 14 and 14.
  std::vector<uint8_t> expected(28 * 28);
  for (int y = 0; y < 20; ++y) std::fill_n(&expected[(2 + y) * 28 + 11], y < 16 ? 4 : 12, 255);
  EXPECT_EQ(letter_l(28, 0, 1, 255), expected);
  EXPECT_EQ(letter_l(200, 90, 13, 70), expected);
  EXPECT_EQ(letter_l(28, 0, 1, 0), std::vector<uint8_t>(28 * 28));
}

}  // namespace
}  // namespace weft::test
