// A tokenizer as plain data. File readers and trainers fill one in, and the writer reads it, so a
// new file format needs only a new reader.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "text/vocabulary.h"
#include "weft/text/tokenizer.h"

namespace weft::text {

/// What a word is cut into before any merge.
enum class Alphabet { bytes, characters };

struct Merge {
  int32_t left = 0;
  int32_t right = 0;
  int32_t result = 0;
};

struct BpeSpec {
  Alphabet alphabet = Alphabet::bytes;
  Vocabulary vocabulary;
  std::vector<Merge> merges;  ///< the earliest applies first
  /// Stands for a character that the vocabulary lacks. Without it, that is an error.
  std::optional<int32_t> unknown;
  bool fuse_unknown = false;  ///< a run of such characters is one token
  bool whole_words = false;   ///< a word in the vocabulary is one token, whatever the merges say
};

/// What becomes of the text that a split pattern matches.
enum class SplitBehavior { isolated, removed, merged_with_previous, merged_with_next, contiguous };

struct SplitRule {
  std::string pattern;  ///< in the dialect of tokenizer.json
  SplitBehavior behavior = SplitBehavior::isolated;
  bool invert = false;  ///< the behaviour applies to the text between matches
};

/// How text is cut into words, in the order of the fields.
struct WordSplitSpec {
  std::vector<SplitRule> rules;
  bool prefix_space = false;  ///< a piece that does not start with a space gains one
  bool gpt2_pattern = false;
};

/// A token that is found in the text whole, before the text is cut into words.
struct AddedToken {
  std::string text;
  int32_t id = 0;
  bool special = true;
  bool normalized = false;   ///< is looked for after normalization
  bool single_word = false;  ///< only where no word character touches it
  bool strip_left = false;   ///< takes in the whitespace before it
  bool strip_right = false;
};

struct TokenizerSpec {
  std::vector<AddedToken> added_tokens;  ///< all of them are in the vocabulary too
  bool nfc = false;
  WordSplitSpec words;
  BpeSpec bpe;
  SpecialIds special_ids;
  bool wants_bos = false;
};

Tokenizer make_tokenizer(TokenizerSpec spec);

}  // namespace weft::text
