#pragma once

#include "text/spec.h"
#include "weft/io/byte_source.h"

namespace weft::text {

/// Reads SentencePiece's tokenizer.model.
TokenizerSpec read_sentencepiece_model(const ByteSource& file);

}  // namespace weft::text
