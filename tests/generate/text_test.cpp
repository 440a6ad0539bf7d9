#include <gtest/gtest.h>

#include <random>

#include "fixed_model.h"
#include "generate/stop_filter.h"
#include "weft/io/model_files.h"
#include "weft/text/tokenizer.h"

namespace weft::test {
namespace {

using Ids = std::vector<int32_t>;
using Strings = std::vector<std::string>;

// The two halves of 🙂 are in GPT-2's spelling of bytes. The model has one more id than this.
enum : int32_t { a, b, st, op, end, smile_start, smile_end, padding, vocabulary };
Tokenizer make_tokenizer() {
  const auto vocab = ByteSource::from_memory(
      "vocab.json", R"({"a": 0, "b": 1, "ST": 2, "OP": 3, "<|endoftext|>": 4, "ðŁ": 5, "ĻĤ": 6})");
  const auto merges = ByteSource::from_memory("merges.txt", "#version: 0.2\n");
  return Tokenizer::load(
      *ModelFiles::from_sources("test", {{"vocab.json", vocab}, {"merges.txt", merges}}));
}

// Gives `script` after a prompt of one token.
FixedModel reciting(const Ids& script) {
  std::vector<std::vector<float>> rows;
  for (const int32_t id : script) rows.emplace_back(vocabulary, 0)[id] = 1;
  return FixedModel(rows);
}

TEST(Text, StreamsOnlyWhatIsCertain) {
  struct Case {
    int32_t prompt;
    Ids script;
    Strings stop, pieces;
    std::string text;
    FinishReason reason;
  };
  using enum FinishReason;
  const Case cases[] = {
      {a, {b, st, op}, {"STOP"}, {"b", "", ""}, "ab", stop},
      {a, {st, b}, {"STOP"}, {"", "STb"}, "aSTb", length},
      {a, {st, op}, {"P", "TO"}, {"S", ""}, "aS", stop},       // the earliest match wins
      {a, {b, st}, {"STOP"}, {"b", "ST"}, "abST", length},     // what was held is released
      {a, {st, end}, {"ST<", "end"}, {"", "ST"}, "aST", eos},  // an end id has no text to match
      {st, {op, a}, {"STOP"}, {"OP", "a"}, "STOPa", length},   // nor does the prompt match
      {end, {a}, {}, {"a"}, "<|endoftext|>a", length},
      {a, {smile_start, smile_end}, {}, {"", "🙂"}, "a🙂", length},
      {smile_start, {smile_end}, {}, {"🙂"}, "🙂", length},
      {a, {smile_start}, {}, {"\uFFFD"}, "a\uFFFD", length},
      {a, {smile_start, smile_end}, {"🙂"}, {"", ""}, "a", stop},
      {a, {padding, b}, {}, {"", "b"}, "ab", length}};
  const Tokenizer tokenizer = make_tokenizer();
  for (const Case& expected : cases) {
    SCOPED_TRACE(expected.text);
    Strings pieces;
    const GenerationResult result = generate(
        reciting(expected.script), {expected.prompt},
        {.max_tokens = std::ssize(expected.script), .stop = expected.stop, .end_ids = Ids{end}},
        &tokenizer, [&](const StreamedToken& token) { return pieces.push_back(token.text), true; });
    EXPECT_EQ(pieces, expected.pieces);
    EXPECT_EQ(result.text, expected.text);
    EXPECT_EQ(result.finish_reason, expected.reason);
    EXPECT_EQ(Ids(result.tokens.begin() + 1, result.tokens.end()), expected.script);
  }
}

TEST(Text, TheCallbackCanStopIt) {
  const GenerationResult result =
      generate(reciting({b, st, op}), make_tokenizer(), "a", {.stop = {"STOP"}},
               [](const StreamedToken& token) { return token.step.position < 2; });
  EXPECT_EQ(result.text, "abST");
  EXPECT_EQ(result.steps.size(), 2);
  EXPECT_EQ(result.finish_reason, FinishReason::stop);
}

TEST(Text, NoNewTokensGivesThePrompt) {
  const Tokenizer tokenizer = make_tokenizer();
  const FixedModel model = reciting({b});
  TextGenerator generator(model, {a}, {.max_tokens = 0}, &tokenizer);
  EXPECT_TRUE(generator.done());
  EXPECT_EQ(generator.result().text, "a");
  EXPECT_THROW(generator.step(), ArgumentError);
}

TEST(StopFilter, AgreesWithSearchingTheWholeText) {
  std::mt19937 random(1);
  const auto word = [&](size_t longest) {
    std::string text(1 + random() % longest, 'a');
    for (char& letter : text) letter = "abc"[random() % 3];
    return text;
  };
  for (int trial = 0; trial < 500; ++trial) {
    const Strings stops = {word(6), word(6)};
    StopFilter filter(stops);
    std::string whole, streamed;
    size_t match = std::string::npos;
    for (int i = 0; i < 8 && match == std::string::npos; ++i) {
      const std::string piece = word(3);
      whole += piece;
      streamed += filter.push(piece);
      match = std::min(whole.find(stops[0]), whole.find(stops[1]));
    }
    ASSERT_EQ(filter.stopped(), match != std::string::npos);
    ASSERT_EQ(streamed + filter.finish(), whole.substr(0, match));
  }
}

}  // namespace
}  // namespace weft::test
