#include "backend/gpu/shader/expression.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <charconv>
#include <vector>

#include "core/fail.h"

namespace weft::gpu {
namespace {

void skip_spaces(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
}

Value combine(std::string_view op, const Value& left, const Value& right) {
  if (op == "==") return left == right;
  if (op == "!=") return left != right;
  const int64_t a = integer_of(left);
  const int64_t b = integer_of(right);
  if (op == "||") return a != 0 || b != 0;
  if (op == "&&") return a != 0 && b != 0;
  if (op == "<=") return a <= b;
  if (op == ">=") return a >= b;
  if (op == "<") return a < b;
  if (op == ">") return a > b;
  if (op == "<<") return a << b;
  if (op == "+") return a + b;
  if (op == "-") return a - b;
  if (op == "*") return a * b;
  if (op == "min") return std::min(a, b);
  if (op == "max") return std::max(a, b);
  if (b == 0) fail<ArgumentError>("kernel", "division by zero");
  return op == "/" ? a / b : a % b;
}

class Parser {
 public:
  Parser(std::string_view& text, const Definitions& definitions)
      : text_(text), definitions_(definitions) {}

  Value conditional() {
    Value condition = binary(0);
    if (!take_token(text_, "?")) return condition;
    const Value if_true = conditional();
    expect_token(text_, ":");
    const Value if_false = conditional();
    return integer_of(condition) != 0 ? if_true : if_false;
  }

 private:
  Value binary(size_t level) {
    static const std::vector<std::vector<std::string_view>> loosest_first = {
        {"||"}, {"&&"}, {"==", "!="}, {"<=", ">=", "<", ">"}, {"<<"}, {"+", "-"}, {"*", "/", "%"}};
    if (level == loosest_first.size()) return primary();
    Value left = binary(level + 1);
    const auto& operators = loosest_first[level];
    while (true) {
      const auto op = std::find_if(operators.begin(), operators.end(), [&](std::string_view token) {
        return take_token(text_, token);
      });
      if (op == operators.end()) return left;
      left = combine(*op, left, binary(level + 1));
    }
  }

  Value primary() {
    if (take_token(text_, "!")) return integer_of(primary()) == 0;
    if (take_token(text_, "(")) return closed_by(")");
    if (take_token(text_, "\"")) {
      const std::string_view contents = text_.substr(0, text_.find('"'));
      text_.remove_prefix(contents.size());
      expect_token(text_, "\"");
      return std::string(contents);
    }
    int64_t number = 0;
    const auto [end, error] = std::from_chars(text_.data(), text_.data() + text_.size(), number);
    if (error == std::errc()) {
      text_.remove_prefix(end - text_.data());
      return number;
    }
    return named(take_name(text_));
  }

  Value named(std::string_view name) {
    if (name == "log2") return 63 - std::countl_zero(static_cast<uint64_t>(integer_of(primary())));
    if (name == "min" || name == "max") {
      expect_token(text_, "(");
      const Value first = closed_by(",");
      return combine(name, first, closed_by(")"));
    }
    const auto found = definitions_.find(name);
    if (found == definitions_.end()) fail<ArgumentError>("kernel", "'{}' is not defined", name);
    return found->second;
  }

  Value closed_by(std::string_view token) {
    Value value = conditional();
    expect_token(text_, token);
    return value;
  }

  std::string_view& text_;
  const Definitions& definitions_;
};

}  // namespace

Value take_expression(std::string_view& text, const Definitions& definitions) {
  return Parser(text, definitions).conditional();
}

std::string_view take_name(std::string_view& text) {
  skip_spaces(text);
  const auto end = std::find_if(text.begin(), text.end(),
                                [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; });
  const std::string_view name = text.substr(0, end - text.begin());
  text.remove_prefix(name.size());
  return name;
}

bool take_token(std::string_view& text, std::string_view token) {
  skip_spaces(text);
  if (!text.starts_with(token)) return false;
  text.remove_prefix(token.size());
  return true;
}

void expect_token(std::string_view& text, std::string_view token) {
  if (!take_token(text, token)) fail<ArgumentError>("kernel", "expected {} at '{}'", token, text);
}

int64_t integer_of(const Value& value) {
  if (const auto* number = std::get_if<int64_t>(&value)) return *number;
  fail<ArgumentError>("kernel", "\"{}\" is not a number", std::get<std::string>(value));
}

std::string text_of(const Value& value) {
  if (const auto* number = std::get_if<int64_t>(&value)) return std::to_string(*number);
  return std::get<std::string>(value);
}

}  // namespace weft::gpu
