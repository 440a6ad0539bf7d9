#pragma once

#include <optional>
#include <vector>

#include "text/bpe.h"
#include "text/spec.h"
#include "text/token_finder.h"
#include "text/word_splitter.h"
#include "weft/text/tokenizer.h"

namespace weft {

/// A spec, and the stages of encoding that are built from it, in the order that they run.
struct Tokenizer::Impl {
  explicit Impl(text::TokenizerSpec description);
  Impl(const Impl&) = delete;  // `bpe` points into `spec`
  Impl& operator=(const Impl&) = delete;

  /// The bytes that each token stands for.
  const text::Vocabulary& meanings() const { return unspelled ? *unspelled : spec.bpe.vocabulary; }

  text::TokenizerSpec spec;
  text::TokenFinder raw_tokens;
  text::TokenFinder normalized_tokens;
  text::WordSplitter words;
  text::Bpe bpe;
  std::vector<bool> special;  ///< by id
  /// Only where the vocabulary holds SentencePiece's spellings.
  std::optional<text::Vocabulary> unspelled;
};

}  // namespace weft
