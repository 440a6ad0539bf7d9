#pragma once

#include <span>
#include <string>
#include <string_view>

#include "text/spec.h"

namespace weft::text {

/// Moves `ranges`, which are in order and inside `text`, to where their bytes end up.
std::string normalize(const NormalizerSpec& spec, std::string_view text,
                      std::span<TextRange> ranges = {});

}  // namespace weft::text
