// Tokenising a corpus once, into a file that is mapped from then on.
#pragma once

#include <filesystem>

#include "train/corpus.h"
#include "weft/text/tokenizer.h"
#include "weft/train/data.h"

namespace weft::train {

/// The corpus's tokens, from a file in `folder` that is built if it is missing or damaged. The end
/// token stands between documents, or else a newline if the tokenizer has one.
TokenData cached_tokens(const Corpus& corpus, const Tokenizer& tokenizer,
                        const std::filesystem::path& folder);

}  // namespace weft::train
