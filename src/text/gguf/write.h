#pragma once

#include <cstdint>

#include "weft/io/gguf_metadata.h"
#include "weft/text/tokenizer.h"

namespace weft::text::gguf {

/// Sets the "tokenizer.*" keys, the chat template included, so that llama.cpp and Weft encode as
/// `tokenizer` does. Unused tokens fill the list up to `vocab_size`, the rows of the model's
/// embedding. Throws UnsupportedError for a tokenizer that GGUF cannot describe, and ArgumentError
/// for one with more tokens than that; `metadata` is then unchanged.
void write_tokenizer(const Tokenizer& tokenizer, int64_t vocab_size, GgufMetadata& metadata);

}  // namespace weft::text::gguf
