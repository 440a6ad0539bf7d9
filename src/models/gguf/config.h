// A model's settings, between GGUF's metadata and transformers' config.json.
#pragma once

#include <cmath>

#include "io/json.h"
#include "weft/io/gguf.h"
#include "weft/models/transformer.h"
#include "weft/text/tokenizer.h"

namespace weft::gguf {

/// The gain that YaRN's keys imply. "rope.scaling.attn_factor" multiplies it.
inline double yarn_gain(double factor) { return factor > 1 ? 0.1 * std::log(factor) + 1 : 1; }

/// Throws UnsupportedError for an architecture that Weft lacks, and for any key of the
/// architecture's that it does not follow.
Json read_config(const Gguf& file);

/// Sets the architecture's keys. Returns the rotary divisors if the file needs that tensor. Throws
/// UnsupportedError for a model that llama.cpp would compute in another way.
Tensor write_config(const Transformer& model, GgufMetadata& metadata);

/// What a file holds besides the parameters.
struct Description {
  GgufMetadata metadata;
  Tensor rope_divisors;
};

/// The settings, the tokenizer if there is one, and the end ids. `source` stands for the model in
/// errors, and `name` in the file.
Description describe_model(const Transformer& model, const Tokenizer* tokenizer,
                           const std::string& source, std::string_view name);

}  // namespace weft::gguf
