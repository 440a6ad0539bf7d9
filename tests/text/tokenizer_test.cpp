// The C++ interface, on small vocabularies. tests/python compares real ones with transformers.
#include "weft/text/tokenizer.h"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <thread>

#include "io/json.h"
#include "io/text_file.h"
#include "support/files.h"
#include "text/byte_spelling.h"
#include "text/pattern.h"
#include "weft/error.h"
#include "weft/io/model_files.h"
#include "weft/text/tokenizer_training.h"

namespace weft {
namespace {

using Ids = std::vector<int32_t>;
using Files = std::map<std::string, std::string>;

std::shared_ptr<const ModelFiles> model_of(const Files& files) {
  std::map<std::string, std::shared_ptr<const ByteSource>> sources;
  for (const auto& [name, text] : files) sources[name] = ByteSource::from_memory(name, text);
  return ModelFiles::from_sources("tiny", sources);
}

/// Each byte is its own id. Then come "ab", "abc", the first two bytes of an emoji, and 259: EOS.
Files tiny_files(const std::string& config = "{}") {
  Json vocab = Json::object();
  for (int byte = 0; byte < 256; ++byte) {
    vocab.set(text::spell_bytes(std::string(1, static_cast<char>(byte))), byte);
  }
  vocab.set("ab", 256).set("abc", 257).set("ðŁ", 258).set("<|endoftext|>", 259);
  return {{"vocab.json", vocab.dump()},
          {"merges.txt", "#version: 0.2\na b\nab c\nð Ł\n"},
          {"tokenizer_config.json", config}};
}

Tokenizer tiny(const std::string& config = "{}") {
  return Tokenizer::load(*model_of(tiny_files(config)));
}

std::string random_text(std::mt19937& random, size_t pieces) {
  static const std::vector<std::string> alphabet = {"a",
                                                    "b",
                                                    "c",
                                                    "aaa",
                                                    " ",
                                                    "  ",
                                                    "\n",
                                                    "\r\n",
                                                    "'s",
                                                    "1",
                                                    ".",
                                                    "é",
                                                    "中",
                                                    "🙂",
                                                    "\t",
                                                    "#",
                                                    "\xFF",
                                                    "\xF0\x9F",
                                                    "\xED\xA0\x80",
                                                    "\xC2\xA0",
                                                    "<|endoftext|>",
                                                    std::string(1, '\0')};
  std::string text;
  while (pieces--) text += alphabet[random() % alphabet.size()];
  return text;
}

Tokenizer train(std::unique_ptr<TokenizerTrainer> trainer, std::string_view text,
                size_t chunk = SIZE_MAX) {
  for (; !text.empty(); text.remove_prefix(std::min(chunk, text.size()))) {
    trainer->add(text.substr(0, chunk));
  }
  return trainer->finish();
}

std::vector<std::string> tokens_of(const Tokenizer& tokenizer) {
  std::vector<std::string> tokens(tokenizer.vocab_size());
  for (int32_t id = 0; id < tokenizer.vocab_size(); ++id) tokens[id] = tokenizer.token_bytes(id);
  return tokens;
}

TEST(Tokenizer, DescribesItsVocabulary) {
  const Tokenizer tokenizer = tiny();
  EXPECT_EQ(tokenizer.vocab_size(), 260);
  EXPECT_EQ(tokenizer.token_bytes(258), "\xF0\x9F");
  EXPECT_EQ(tokenizer.find("abc"), 257);
  EXPECT_EQ(tokenizer.find("bc"), std::nullopt);
  EXPECT_EQ(tokenizer.special_ids(), (SpecialIds{.bos = 259, .eos = 259, .unknown = 259}));
  EXPECT_TRUE(tokenizer.is_special(259));
  EXPECT_FALSE(tokenizer.is_special(257));
  EXPECT_THROW(tokenizer.token_bytes(260), IndexError);
  EXPECT_THROW(tokenizer.decode(Ids{-1}), IndexError);
}

TEST(Tokenizer, NeedsItsFiles) {
  EXPECT_TRUE(Tokenizer::present_in(*model_of(tiny_files())));
  const auto half = model_of({{"vocab.json", "{}"}});
  EXPECT_FALSE(Tokenizer::present_in(*half));
  EXPECT_THROW(Tokenizer::load(*half), NotFoundError);
}

TEST(Tokenizer, AddsBosOnlyWhereTheModelAsksEvenAfterSaving) {
  EXPECT_EQ(tiny().encode("abc", {.add_bos = true}), Ids{257});
  const Tokenizer asks = tiny(R"({"add_bos_token": true, "pad_token": "<pad>"})");
  const test::TempDir folder;
  asks.save(folder.path() / "new");
  const Tokenizer reloaded = Tokenizer::load(*ModelFiles::from_path(folder.path() / "new"));
  for (const Tokenizer& tokenizer : {asks, reloaded}) {
    EXPECT_EQ(tokenizer.encode("abc<pad>", {.add_bos = true}), (Ids{259, 257, 260}));
    EXPECT_EQ(tokenizer.encode("abc"), Ids{257});
    EXPECT_EQ(tokenizer.special_ids(), (SpecialIds{259, 259, 260, 259}));
  }
}

TEST(Tokenizer, DecodesWithOrWithoutSpecialTokens) {
  EXPECT_EQ(tiny().decode(Ids{256, 259, 99}), "ab<|endoftext|>c");
  EXPECT_EQ(tiny().decode(Ids{256, 259, 99}, {.special_tokens = false}), "abc");
}

TEST(Tokenizer, AnyBytesComeBackWholeOrStreamed) {
  std::mt19937 random(1);
  const Tokenizer tokenizer =
      train(TokenizerTrainer::bpe({.vocab_size = 400}), random_text(random, 5000));
  for (int round = 0; round < 500; ++round) {
    const std::string text = random_text(random, random() % 40);
    const Ids ids = tokenizer.encode(text, {.special_tokens = round % 2 == 0});
    ASSERT_EQ(tokenizer.decode(ids), text);
    StreamDecoder stream(tokenizer);
    std::string streamed;
    for (const int32_t id : ids) streamed += stream.push(id);
    ASSERT_EQ(streamed + stream.finish(), sanitize_utf8(text));
  }
}

TEST(Tokenizer, ServesSeveralThreads) {
  std::mt19937 random(2);
  const std::string text = random_text(random, 50000);
  const Tokenizer tokenizer = tiny();
  Ids other;
  std::thread thread([&] { other = tokenizer.encode(text); });
  const Ids own = tokenizer.encode(text);
  thread.join();
  EXPECT_EQ(own, other);
}

TEST(Pattern, CannotMatchPartOfACharacter) {
  EXPECT_THROW(text::Pattern(R"(\C)"), UnsupportedError);
  EXPECT_THROW(text::Pattern(R"(\c\\C)"), UnsupportedError);  // \c takes the first backslash
}

TEST(StreamDecoder, HoldsBackPartOfACharacter) {
  StreamDecoder stream(tiny());
  EXPECT_EQ(stream.push(258), "");
  EXPECT_EQ(stream.push(0x99), "");
  EXPECT_EQ(stream.push(0x82), "🙂");
  EXPECT_EQ(stream.push(258), "");
  EXPECT_EQ(stream.push(256), "\uFFFDab");
  EXPECT_EQ(stream.push(300), "");  // a row that only pads the embedding
  EXPECT_EQ(stream.push(258), "");
  EXPECT_EQ(stream.finish(), "\uFFFD");
  EXPECT_EQ(stream.finish(), "");
}

TEST(Training, ChunksDoNotMatter) {
  std::mt19937 random(3);
  const std::string corpus = random_text(random, 8000);
  const BpeTrainingOptions options{.vocab_size = 450};
  const auto whole = tokens_of(train(TokenizerTrainer::bpe(options), corpus));
  ASSERT_EQ(whole.size(), 450U);
  EXPECT_EQ(whole.back(), "<|endoftext|>");
  for (const size_t chunk : {1, 2, 7, 1000}) {
    EXPECT_EQ(tokens_of(train(TokenizerTrainer::bpe(options), corpus, chunk)), whole) << chunk;
  }
}

TEST(Training, KeepsDocumentsApart) {
  const auto trainer = TokenizerTrainer::bpe({.special_tokens = {}});
  for (const char* document : {"xa", "by", "xa", "by"}) {
    trainer->add(document);
    trainer->end_document();
  }
  const auto tokens = tokens_of(trainer->finish());
  EXPECT_EQ(std::vector(tokens.begin() + 256, tokens.end()),
            (std::vector<std::string>{"by", "xa"}));
}

TEST(Training, RefusesBadOptionsAndAnEmptyCorpus) {
  EXPECT_THROW(TokenizerTrainer::bpe({.vocab_size = 256}), ArgumentError);
  EXPECT_THROW(TokenizerTrainer::bpe({.special_tokens = {"<a b>"}}), ArgumentError);
  EXPECT_THROW(TokenizerTrainer::bpe({.special_tokens = {"<a>", "<a>"}}), ArgumentError);
  EXPECT_THROW(TokenizerTrainer::bpe()->finish(), ArgumentError);
  EXPECT_THROW(TokenizerTrainer::characters()->finish(), ArgumentError);
}

TEST(Training, CharactersAreInUnicodeOrder) {
  const Tokenizer tokenizer = train(TokenizerTrainer::characters(), "b中 a🙂\nb", 1);
  EXPECT_EQ(tokens_of(tokenizer), (std::vector<std::string>{"\n", " ", "a", "b", "中", "🙂"}));
  EXPECT_EQ(tokenizer.encode("a 🙂中"), (Ids{2, 1, 5, 4}));
  EXPECT_THROW(tokenizer.encode("az"), ArgumentError);
  EXPECT_THROW(train(TokenizerTrainer::characters(), "a\xFF"), FormatError);
  EXPECT_THROW(train(TokenizerTrainer::characters(), "a\xE4\xB8"), FormatError);
}

}  // namespace
}  // namespace weft
