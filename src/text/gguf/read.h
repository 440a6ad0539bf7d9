#pragma once

#include "text/spec.h"
#include "weft/io/gguf_metadata.h"

namespace weft::text::gguf {

bool has_tokenizer(const GgufMetadata& metadata);

/// The tokenizer that llama.cpp makes of these keys. Throws NotFoundError if there is none.
TokenizerSpec read_tokenizer(const GgufMetadata& metadata);

}  // namespace weft::text::gguf
