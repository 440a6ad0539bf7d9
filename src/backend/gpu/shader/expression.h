// The expressions of the kernel preprocessor.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <variant>

namespace weft::gpu {

using Value = std::variant<int64_t, std::string>;
using Definitions = std::map<std::string, Value, std::less<>>;

/// Evaluates the expression at the front of `text`, and removes it. The syntax is C's, over
/// integers, "strings" and defined names: ?: || && == != < <= > >= << + - * / % ! and
/// parentheses, with min(a, b), max(a, b) and log2(a). Throws ArgumentError.
Value take_expression(std::string_view& text, const Definitions& definitions);

/// Removes and returns the name at the front of `text`, after any spaces; empty if there is none.
std::string_view take_name(std::string_view& text);
/// Removes `token` if it comes next, after any spaces.
bool take_token(std::string_view& text, std::string_view token);
void expect_token(std::string_view& text, std::string_view token);

int64_t integer_of(const Value& value);
std::string text_of(const Value& value);

}  // namespace weft::gpu
