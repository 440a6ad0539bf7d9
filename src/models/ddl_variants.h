#pragma once

#include <string_view>

#include "weft/models/ddl.h"

namespace weft {

enum class Compression { none, tokens, channels };

/// What sets one of Deep Delta Learning's architectures apart.
struct DdlVariant {
  bool convolves_tokens() const {
    return convolves_embeddings || compression == Compression::tokens;
  }

  std::string_view name;
  bool has_delta;
  Compression compression;
  bool convolves_embeddings;
};

/// Throws ArgumentError for another name.
const DdlVariant& ddl_variant(std::string_view name);

/// The leading columns of a head that turn.
int64_t rotary_size(const DdlConfig& config);

}  // namespace weft
