#include <gtest/gtest.h>

#include <random>

#include "io/atomic_file.h"
#include "io/atomic_folder.h"
#include "io/text_file.h"
#include "support/files.h"
#include "train/run_folder.h"
#include "train/token_cache.h"
#include "weft/error.h"
#include "weft/text/tokenizer_training.h"

namespace weft::train {
namespace {

namespace fs = std::filesystem;

std::vector<int32_t> ids_of(const TokenData& tokens) {
  std::vector<int32_t> ids(tokens.size());
  tokens.read(0, ids);
  return ids;
}

std::string random_text(size_t bytes) {
  constexpr const char* pieces[] = {"the",   " ",  " ",  "  ", "\n", "'s",
                                    "naïve", "中", "🙂", "12", "."};
  std::mt19937 random(1);
  std::string text;
  while (text.size() < bytes) text += pieces[random() % std::size(pieces)];
  return text;
}

Tokenizer some_bpe(int32_t size = 400) {
  const auto trainer = TokenizerTrainer::bpe({.vocab_size = size});
  trainer->add(random_text(20000));
  return trainer->finish();
}

TEST(TokenCache, StreamingGivesTheTokensOfTheWholeText) {
  const test::TempDir folder;
  const std::string text = random_text(1'500'000);
  const Tokenizer tokenizer = some_bpe();
  const Corpus corpus({folder.write("a.txt", text).string()}, "text");
  EXPECT_EQ(ids_of(cached_tokens(corpus, tokenizer, folder.path() / "cache")),
            tokenizer.encode(text));
}

TEST(TokenCache, IsKeyedByContentAndTokenizerAndRebuiltIfDamaged) {
  const test::TempDir folder;
  const fs::path cache = folder.path() / "cache";
  const Tokenizer tokenizer = some_bpe();
  const auto tokens = [&](const char* name, const char* text, const Tokenizer& with) {
    return ids_of(cached_tokens(Corpus({folder.write(name, text).string()}, "text"), with, cache));
  };
  const auto files = [&] { return std::distance(fs::directory_iterator(cache), {}); };

  const std::vector<int32_t> expected = tokenizer.encode("the<|endoftext|>12");
  EXPECT_EQ(tokens("a.jsonl", "{\"text\": \"the\"}\n\"12\"", tokenizer), expected);
  fs::resize_file(fs::directory_iterator(cache)->path(), 26);
  EXPECT_EQ(tokens("b.json", R"(["the", "", {"text": "12"}])", tokenizer), expected);
  EXPECT_EQ(files(), 1);
  tokens("a.jsonl", R"("the12")", tokenizer);
  tokens("a.jsonl", R"("the12")", some_bpe(300));
  EXPECT_EQ(files(), 3);
}

TEST(TextDecoder, ASurrogatePairMayStraddleBlocks) {
  const std::string_view wide("\xFF\xFE\x61\x00\x3D\xD8\x42\xDE\x62\x00", 10);
  for (size_t cut = 4; cut <= wide.size(); ++cut) {
    TextDecoder decoder;
    std::string text = decoder.push(wide.substr(0, cut));
    text += decoder.push(wide.substr(cut));
    EXPECT_EQ(text + decoder.finish(), "a🙂b");
  }
}

TEST(AtomicFolder, AFailureOrAKillLeavesTheOldOne) {
  const test::TempDir folder;
  const fs::path target = folder.path() / "last";
  const auto save = [&](const char* text, bool fails) {
    replace_folder(target, [&](const fs::path& fresh) {
      write_file_atomically(fresh / "file", text);
      if (fails) throw IoError("the disk is full");
    });
  };
  save("first", false);
  save("second", false);
  EXPECT_THROW(save("third", true), IoError);
  EXPECT_EQ(test::read_file(target / "file"), "second");

  // Killed between the two renames of a system that cannot swap.
  fs::rename(target, folder.path() / ".last.old");
  folder.write(".last.new/file", "fourth");
  recover_folder(target);
  EXPECT_EQ(test::read_file(target / "file"), "second");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

TEST(RunFolder, ACheckpointThatFailsAfterItsSaveIsReportedAndKeepsTheOldOne) {
  const test::TempDir folder;
  RunFolder run(folder.path());
  const auto save = [&](const char* text, bool fails) {
    const auto write = [&](const fs::path& fresh) {
      write_file_atomically(fresh / "file", text);
      if (fails) fs::create_symlink("no/such/file", fresh / "cannot be synced");
    };
    run.save_checkpoint(write, {}, nullptr);
  };
  save("first", false);
  save("second", true);
  EXPECT_THROW(run.finish_checkpoint(), Error);
  EXPECT_EQ(test::read_file(run.best() / "file"), "first");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

}  // namespace
}  // namespace weft::train
