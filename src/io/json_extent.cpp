#include "io/json_extent.h"

#include <algorithm>
#include <array>

#include "io/json.h"

namespace weft {
namespace {

/// The place of the quote that closes the string which opens at `at`.
size_t end_of_string(std::string_view text, size_t at) {
  for (++at; at < text.size() && text[at] != '"'; ++at) {
    if (text[at] == '\\') ++at;
  }
  return at;
}

}  // namespace

JsonExtent measure_json(std::string_view text) {
  JsonExtent extent;
  std::array<size_t, Json::max_depth + 2> entries{};  // of each open container
  size_t depth = 0;
  bool starts_entry = true;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (static_cast<unsigned char>(c) <= ' ') continue;
    if (c == ']' || c == '}') {
      depth -= depth > 0 ? 1 : 0;
    } else if (starts_entry) {
      extent.widest = std::max(extent.widest, ++entries[depth]);
      if (++extent.values > Json::max_values) break;
    }
    const bool opens = c == '[' || c == '{';
    starts_entry = opens || c == ',';
    if (c == '"') at = end_of_string(text, at);
    if (opens) {
      entries[++depth] = 0;
      extent.depth = std::max(extent.depth, depth);
      if (depth > Json::max_depth) break;
    }
  }
  return extent;
}

}  // namespace weft
