// tokenizer.json holds patterns for the Oniguruma engine, which differs from PCRE2 in a few places.
#pragma once

#include <string>
#include <string_view>

namespace weft::text {

/// The pattern with the same meaning in PCRE2. Throws UnsupportedError where there is none.
std::string to_pcre2_dialect(std::string_view pattern);

/// A pattern that matches exactly `text`, in either dialect.
std::string escape_pattern(std::string_view text);

}  // namespace weft::text
