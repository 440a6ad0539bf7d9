// Leading spaces, byte fallback and plain ranges. tests/python compares the ids with the oracles'.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "io/text_file.h"
#include "text/gguf/read.h"
#include "text/gguf/write.h"
#include "text/piece_spelling.h"
#include "text/pieces.h"
#include "text/unicode.h"
#include "weft/error.h"
#include "weft/text/tokenizer.h"

namespace weft::text {
namespace {

using Ids = std::vector<int32_t>;
using Ranges = std::vector<TextRange>;

enum : int32_t { unknown, bos, eos, space, a, b, space_a, ab, first_byte };

TokenizerSpec tiny_spec(std::optional<PrependScheme> scheme = std::nullopt) {
  using enum PieceType;
  std::vector<Piece> pieces{{"<unk>", 0, PieceType::unknown},
                            {"<s>", 0, control},
                            {"</s>", 0, control},
                            {"▁"},
                            {"a"},
                            {"b"},
                            {"▁a", -1},
                            {"ab", -2}};
  std::vector<std::string> bytes(256);
  for (int value = 0; value < 256; ++value) {
    bytes[value] = spell_byte_token(static_cast<char>(value));
    pieces.push_back({bytes[value], 0, byte});
  }
  TokenizerSpec spec = sentencepiece_spec(pieces, true, "tiny");
  spec.special_ids = {.bos = bos, .eos = eos, .unknown = spec.bpe.unknown};
  if (scheme) use_metaspace(*scheme, spec);
  return spec;
}

Tokenizer tiny_sentencepiece(std::optional<PrependScheme> scheme = std::nullopt) {
  return make_tokenizer(tiny_spec(scheme));
}

std::string streamed(const Tokenizer& tokenizer, const Ids& ids, const DecodeOptions& options) {
  StreamDecoder stream(tokenizer, options);
  std::string text;
  for (const int32_t id : ids) text += stream.push(id);
  return text + stream.finish();
}

std::string random_text(std::mt19937& random) {
  static const std::vector<std::string> fragments{"a", "b", " ", "  ", "\n", "\xFF", "\xE2\x96"};
  std::string text;
  for (size_t count = random() % 12; count > 0; --count) {
    const auto code = static_cast<char32_t>(0x3000 + random() % 0xA000 + random() % 2 * 0x10000);
    text += random() % 4 == 0 ? to_utf8(code) : fragments[random() % fragments.size()];
  }
  return text;
}

TEST(SentencePiece, TokensStandForTheirText) {
  const Tokenizer tokenizer = tiny_sentencepiece();
  EXPECT_EQ(tokenizer.token_bytes(space_a), " a");
  EXPECT_EQ(tokenizer.token_bytes(first_byte + 0xE4), "\xE4");
  EXPECT_EQ(tokenizer.find(" a"), space_a);
  EXPECT_EQ(tokenizer.find("a"), a);
  EXPECT_EQ(tokenizer.find("\n"), first_byte + '\n');
}

TEST(SentencePiece, DropsASpaceOnlyAtTheStartOfAText) {
  struct Case {
    Ids ids;
    DecodeOptions options;
    std::string text;
  };
  const Case cases[] = {{{space_a, space_a}, {}, "a a"},
                        {{space, space_a}, {}, " a"},
                        {{space_a, space_a}, {.continuation = true}, " a a"},
                        {{bos, space_a}, {}, "<s> a"},
                        {{bos, space_a, eos, space_a}, {.special_tokens = false}, "a a"},
                        {{first_byte + 0xC3, first_byte + 0xA9, space_a}, {}, "é a"}};
  const Tokenizer tokenizer = tiny_sentencepiece();
  for (const Case& expected : cases) {
    EXPECT_EQ(tokenizer.decode(expected.ids, expected.options), expected.text);
    EXPECT_EQ(streamed(tokenizer, expected.ids, expected.options), expected.text);
  }
  EXPECT_EQ(tiny_sentencepiece(PrependScheme::never).decode(Ids{space_a}), " a");
}

TEST(SentencePiece, AContinuationGainsNoSpace) {
  for (const Tokenizer& tokenizer :
       {tiny_sentencepiece(), tiny_sentencepiece(PrependScheme::always)}) {
    EXPECT_EQ(tokenizer.encode("ab</s>a"), (Ids{space_a, b, eos, space_a}));
    EXPECT_EQ(tokenizer.encode("ab</s>a", {.continuation = true}), (Ids{ab, eos, space_a}));
  }
}

TEST(SentencePiece, AnyBytesComeBackWholeOrStreamed) {
  std::mt19937 random(1);
  const Tokenizer tokenizer = tiny_sentencepiece();
  for (int round = 0; round < 2000; ++round) {
    const std::string text = random_text(random);
    const bool continuation = round % 2 == 0;
    const Ids ids = tokenizer.encode(text, {.continuation = continuation});
    ASSERT_EQ(tokenizer.decode(ids, {.continuation = continuation}), text);
    ASSERT_EQ(streamed(tokenizer, ids, {.continuation = continuation}), sanitize_utf8(text));
  }
}

TEST(PlainRanges, HideSpecialTokensAndChangeNothingElse) {
  const Tokenizer tokenizer = tiny_sentencepiece(PrependScheme::first);
  const auto encode = [&](std::string_view text, const Ranges& ranges) {
    return tokenizer.encode(text, {.plain_ranges = ranges});
  };
  EXPECT_EQ(encode("<s>ab</s>", {{1, 1}, {3, 4}, {4, 5}}), (Ids{bos, ab, eos}));
  Ids expected = tokenizer.encode("a<s>", {.special_tokens = false});
  expected.push_back(eos);
  EXPECT_EQ(encode("a<s></s>", {{0, 4}}), expected);
  EXPECT_EQ(encode("a<s></s>", {{2, 3}}), expected);
  EXPECT_THROW(encode("ab", {{1, 3}}), ArgumentError);
  EXPECT_THROW(encode("ab", {{1, 2}, {0, 1}}), ArgumentError);
}

TEST(PlainRanges, FollowTheirTextThroughNormalization) {
  TokenizerSpec spec = tiny_spec();
  spec.normalizer = {.nfc = true, .mark_spaces = true};
  for (AddedToken& token : spec.added_tokens) token.normalized = true;
  const Tokenizer tokenizer = make_tokenizer(std::move(spec));
  for (const std::string before : {"      ", "e\u0301e\u0301e\u0301e\u0301e\u0301e\u0301"}) {
    const Ranges ranges{{before.size() + 3, before.size() + 7}};
    const Ids ids = tokenizer.encode(before + "<s></s><s>", {.plain_ranges = ranges});
    EXPECT_EQ(std::ranges::count(ids, bos), 2);
    EXPECT_EQ(std::ranges::count(ids, eos), 0);
  }
}

TEST(GgufVocabulary, KeepsEveryWayOfPlacingTheSpace) {
  using enum PrependScheme;
  for (const Tokenizer& original : {tiny_sentencepiece(), tiny_sentencepiece(first),
                                    tiny_sentencepiece(always), tiny_sentencepiece(never)}) {
    GgufMetadata metadata;
    gguf::write_tokenizer(original, 300, metadata);
    EXPECT_EQ(metadata["tokenizer.ggml.tokens"].size(), 300U);
    const Tokenizer read = make_tokenizer(gguf::read_tokenizer(metadata));
    EXPECT_EQ(read.vocab_size(), original.vocab_size());
    EXPECT_EQ(read.special_ids(), original.special_ids());
    for (const char* text : {"ab</s>ab é", " a"})
      EXPECT_EQ(read.encode(text), original.encode(text));
  }
}

TEST(GgufVocabulary, RefusesWhatScoresCannotSay) {
  GgufMetadata metadata;
  TokenizerSpec spec = tiny_spec();
  spec.bpe.scores.clear();
  spec.bpe.merges.pop_back();  // "ab" stays in the vocabulary
  EXPECT_THROW(gguf::write_tokenizer(make_tokenizer(spec), 300, metadata), UnsupportedError);
  EXPECT_THROW(gguf::write_tokenizer(tiny_sentencepiece(), 100, metadata), ArgumentError);
  EXPECT_TRUE(metadata.keys().empty());
}

}  // namespace
}  // namespace weft::text
