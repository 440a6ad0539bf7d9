// Values as text, the way Python writes them.
#pragma once

#include <optional>

#include "text/jinja/value.h"

namespace weft::jinja {

/// As str(); nothing for an undefined value.
void print(Text& out, const Value& value);
/// The same as a string value.
Value to_string(const Value& value);

struct JsonStyle {
  bool ascii = false;
  std::optional<std::string_view> indent;
  std::string_view item_separator = ", ";
  std::string_view key_separator = ": ";
  bool sort_keys = false;
};

/// As json.dumps().
Text to_json(const Value& value, const JsonStyle& style);

/// As `format % values`, for %s, %r, %d and %%.
Text format_percent(const Text& format, const List& values);
/// As format.format(…), for {}, {0} and {name}.
Text format_braces(const Text& format, const Arguments& arguments);

}  // namespace weft::jinja
