#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weft::jinja {

struct Token {
  enum class Kind {
    data,  ///< text outside the tags
    open_output,
    open_block,
    close,
    name,
    symbol,
    string,
    number,
    end
  };

  Kind kind = Kind::end;
  std::string text;  ///< a string's escapes are decoded
  int line = 1;
};

/// Drops comments, and white space as `-`, trim_blocks and lstrip_blocks ask. The last token is
/// `end`.
std::vector<Token> tokenize(std::string_view source);

/// Nothing unless all of `text` is such a number.
std::optional<int64_t> parse_integer(std::string_view text);
std::optional<double> parse_real(std::string_view text);

}  // namespace weft::jinja
