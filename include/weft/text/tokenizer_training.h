#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "weft/text/tokenizer.h"

namespace weft {

struct BpeTrainingOptions {
  /// Counts the 256 bytes and the special tokens. A corpus that runs out of pairs gives fewer.
  int32_t vocab_size = 8192;
  /// They take the last ids and may hold no whitespace. The first is the BOS and EOS token.
  std::vector<std::string> special_tokens = {"<|endoftext|>"};
  /// A pair that occurs less often than this is never merged.
  int64_t min_frequency = 2;
};

/// Learns a tokenizer from a corpus that arrives in chunks. The result depends only on the
/// documents, not on their order or on where the chunks end.
class TokenizerTrainer {
 public:
  /// One token for each character of the corpus, in Unicode order, and no special tokens. The
  /// corpus must be UTF-8.
  static std::unique_ptr<TokenizerTrainer> characters();
  /// Byte-level BPE with GPT-2's split pattern. Memory grows with the number of distinct words.
  static std::unique_ptr<TokenizerTrainer> bpe(const BpeTrainingOptions& options = {});

  virtual ~TokenizerTrainer() = default;

  /// A chunk may end anywhere, even inside a character.
  virtual void add(std::string_view chunk) = 0;
  /// Keeps the text so far apart from what follows.
  virtual void end_document() = 0;
  /// Ends the document and learns from all text so far. Throws ArgumentError if there is none.
  virtual Tokenizer finish() = 0;
};

}  // namespace weft
