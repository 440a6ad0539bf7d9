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
  /// By id, if the merges were ordered by them. Of those with equal scores, the leftmost in the
  /// word applies first.
  std::vector<float> scores;
  /// A character that the vocabulary lacks becomes its bytes' tokens, such as "<0xE2>".
  bool byte_fallback = false;
  /// Stands for a character that the vocabulary cannot spell.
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

  bool operator==(const SplitRule&) const = default;
};

/// Which pieces of a text gain a space mark, if they do not start with one.
enum class PrependScheme { never, first, always };

/// Turns the spaces of each piece into space marks.
struct MetaspaceSpec {
  PrependScheme prepend = PrependScheme::always;
  bool split = false;  ///< each mark starts a word

  bool operator==(const MetaspaceSpec&) const = default;
};

/// How text is cut into words, in the order of the fields.
struct WordSplitSpec {
  std::vector<SplitRule> rules;
  std::optional<MetaspaceSpec> metaspace;  ///< for an alphabet of characters
  bool prefix_space = false;               ///< a piece that does not start with a space gains one
  bool gpt2_pattern = false;

  bool operator==(const WordSplitSpec&) const = default;
};

/// What is done to each stretch of text between added tokens.
struct NormalizerSpec {
  bool nfc = false;
  bool prepend_mark = false;  ///< a space mark goes first, even before a space
  bool mark_spaces = false;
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
  NormalizerSpec normalizer;
  WordSplitSpec words;
  BpeSpec bpe;
  SpecialIds special_ids;
  bool wants_bos = false;
  bool strips_space = false;                 ///< decoding drops one space at the start of a text
  std::optional<std::string> chat_template;  ///< only carried, to be saved again

  /// Whether tokens spell a space as SentencePiece's mark.
  bool has_space_marks() const {
    return normalizer.prepend_mark || normalizer.mark_spaces || words.metaspace;
  }
};

Tokenizer make_tokenizer(TokenizerSpec spec);

}  // namespace weft::text
