// How large a JSON text's value would be, found without building it.
#pragma once

#include <cstddef>
#include <string_view>

namespace weft {

struct JsonExtent {
  size_t values = 0;
  size_t depth = 0;
  size_t widest = 0;  ///< the most entries in one object or array
};

/// Exact for valid UTF-8 JSON within Json's limits on values and depth. It stops once past either.
JsonExtent measure_json(std::string_view text);

}  // namespace weft
