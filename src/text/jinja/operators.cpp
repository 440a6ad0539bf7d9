#include "text/jinja/operators.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/fail.h"
#include "text/jinja/builtins.h"
#include "text/jinja/print.h"

namespace weft::jinja {
namespace {

using Kind = Value::Kind;

// Short of 2^63 by more than a double's rounding.
constexpr double largest_integer = 9e18;

void check_fits(double estimate) {
  if (!(std::abs(estimate) <= largest_integer)) reject("an integer is too large");
}

double real_arithmetic(std::string_view symbol, double a, double b) {
  if (symbol == "+") return a + b;
  if (symbol == "-") return a - b;
  if (symbol == "*") return a * b;
  if (symbol == "**") return std::pow(a, b);
  if (b == 0) reject("division by zero");
  if (symbol == "/") return a / b;
  if (symbol == "//") return std::floor(a / b);
  const double rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

int64_t power(int64_t base, int64_t exponent) {
  if (exponent == 0) return 1;
  const int64_t half = power(base, exponent / 2);
  return exponent % 2 == 0 ? half * half : half * half * base;
}

Value arithmetic(std::string_view symbol, const Value& left, const Value& right) {
  const double estimate = real_arithmetic(symbol, left.real(), right.real());
  if (!left.is_whole() || !right.is_whole() || symbol == "/") return estimate;
  const int64_t a = left.integer();
  const int64_t b = right.integer();
  for (const double number : {left.real(), right.real(), estimate}) check_fits(number);
  if (symbol == "+") return a + b;
  if (symbol == "-") return a - b;
  if (symbol == "*") return a * b;
  if (symbol == "**") return b < 0 ? Value(estimate) : Value(power(a, b));
  const bool rounded_up = a % b != 0 && (a < 0) != (b < 0);
  if (symbol == "//") return a / b - (rounded_up ? 1 : 0);
  return a % b + (rounded_up ? b : 0);
}

bool is_repeatable(const Value& value) { return value.is(Kind::string) || value.is_sequence(); }

// Two strings, or two lists or tuples.
Value concatenate(const Value& left, const Value& right) {
  if (left.is(Kind::string)) return std::move(Text().append(left.text()).append(right.text()));
  List items = left.items();
  items.insert(items.end(), right.items().begin(), right.items().end());
  return {std::move(items), left.kind()};
}

// By doubling, so that one too large meets a bound within a few steps.
Value repeat(const Value& value, int64_t count) {
  if (count <= 0) return value.is(Kind::string) ? Value("") : Value(List(), value.kind());
  const Value half = repeat(value, count / 2);
  const Value even = concatenate(half, half);
  return count % 2 == 0 ? even : concatenate(even, value);
}

bool contains(const Value& container, const Value& wanted) {
  if (container.is(Kind::string)) {
    return search(container.view(), wanted.view()) != std::string_view::npos;
  }
  if (container.is(Kind::dict)) return container.dict().find(wanted) != nullptr;
  const Value items = iterate(container);
  return std::ranges::find(items.items(), wanted) != items.items().end();
}

[[noreturn]] void reject_operands(std::string_view symbol, const Value& left, const Value& right) {
  if (!left.defined()) left.reject_kind("a value");
  if (!right.defined()) right.reject_kind("a value");
  reject(message("'{}' does not take {} and {}", symbol, left.type_name(), right.type_name()));
}

Value loop_attribute(const Value& loop, std::string_view name) {
  const List& items = loop.items();
  const int64_t index = loop.integer();
  const int64_t count = std::ssize(items);
  if (name == "index") return index + 1;
  if (name == "index0") return index;
  if (name == "revindex") return count - index;
  if (name == "revindex0") return count - index - 1;
  if (name == "first") return index == 0;
  if (name == "last") return index + 1 == count;
  if (name == "length") return count;
  if (name == "depth") return int64_t{1};
  if (name == "depth0") return int64_t{0};
  if (name == "previtem" && index > 0) return items[index - 1];
  if (name == "nextitem" && index + 1 < count) return items[index + 1];
  return Value::undefined(name);
}

// Characters `first` up to `first + count`, all of which exist.
Value substring(const Text& text, int64_t first, int64_t count) {
  std::string_view rest = text.view();
  for (int64_t i = 0; i < first; ++i) take_char(rest);
  const std::string_view start = rest;
  for (int64_t i = 0; i < count; ++i) take_char(rest);
  return text.slice(start.substr(0, start.size() - rest.size()));
}

}  // namespace

Value apply_operator(std::string_view symbol, const Value& left, const Value& right) {
  if (symbol == "==") return left == right;
  if (symbol == "!=") return left != right;
  if (symbol == "<") return less(left, right);
  if (symbol == ">") return less(right, left);
  if (symbol == "<=") return less(left, right) || left == right;
  if (symbol == ">=") return less(right, left) || left == right;
  if (symbol == "in") return contains(right, left);
  if (symbol == "not in") return !contains(right, left);
  if (symbol == "~") return concatenate(to_string(left), to_string(right));
  if (left.is_number() && right.is_number()) return arithmetic(symbol, left, right);
  if (symbol == "+" && is_repeatable(left) && left.is(right.kind()))
    return concatenate(left, right);
  if (symbol == "*" && is_repeatable(left) && right.is_whole())
    return repeat(left, right.integer());
  if (symbol == "*" && is_repeatable(right) && left.is_whole())
    return repeat(right, left.integer());
  if (symbol == "%" && left.is(Kind::string)) {
    return format_percent(left.text(), right.is(Kind::tuple) ? right.items() : List{right});
  }
  reject_operands(symbol, left, right);
}

bool less(const Value& left, const Value& right) {
  Budget::spend();
  if (left.is_whole() && right.is_whole()) return left.integer() < right.integer();
  if (left.is_number() && right.is_number()) return left.real() < right.real();
  if (!is_repeatable(left) || !left.is(right.kind())) reject_operands("<", left, right);
  if (left.is(Kind::string)) {
    Budget::scan(std::min(left.view().size(), right.view().size()));
    return left.view() < right.view();
  }
  const auto [a, b] = std::ranges::mismatch(left.items(), right.items());
  return b != right.items().end() && (a == left.items().end() || less(*a, *b));
}

int64_t truncate(const Value& number) {
  if (number.is_whole()) return number.integer();
  check_fits(number.real());
  return static_cast<int64_t>(number.real());
}

Value iterate(const Value& value) {
  if (value.is_sequence()) return value;
  List items;
  if (value.is(Kind::dict)) {
    for (const auto& entry : value.dict().entries) items.push_back(entry.first);
  } else if (value.is(Kind::string)) {
    for (std::string_view rest = value.view(); !rest.empty();) {
      items.emplace_back(value.text().slice(take_char(rest)));
    }
  } else if (value.defined()) {
    value.reject_kind("a list, a dict or a string");
  }
  return items;
}

int64_t length(const Value& value) {
  if (value.is(Kind::string)) return static_cast<int64_t>(count_chars(value.view()));
  if (value.is(Kind::dict)) return std::ssize(value.dict().entries);
  return value.defined() ? std::ssize(value.items()) : 0;
}

List pairs(const Dict& dict) {
  List items;
  for (const auto& [key, value] : dict.entries) items.emplace_back(List{key, value}, Kind::tuple);
  return items;
}

List sorted(const List& items, const List& keys, bool descending) {
  std::vector<size_t, Metered<size_t>> order(items.size());
  std::iota(order.begin(), order.end(), 0);
  // A heap stays within its range even if NaN makes the order inconsistent.
  const auto before = [&](size_t a, size_t b) {
    if (keys[a] == keys[b]) return a < b;
    return descending ? less(keys[b], keys[a]) : less(keys[a], keys[b]);
  };
  std::make_heap(order.begin(), order.end(), before);
  std::sort_heap(order.begin(), order.end(), before);
  List result;
  for (const size_t index : order) result.push_back(items[index]);
  return result;
}

Value attribute(const Value& object, std::string_view name) {
  if (!object.defined()) object.reject_kind("a value");
  if (Value method = find_method(object, name); method.defined()) return method;
  if (object.is(Kind::loop)) return loop_attribute(object, name);
  const Value* found = object.is(Kind::dict)         ? object.dict().find_name(name)
                       : object.is(Kind::name_space) ? object.members().find_name(name)
                                                     : nullptr;
  return found != nullptr ? *found : Value::undefined(name);
}

Value item(const Value& object, const Value& key) {
  if (!object.defined()) object.reject_kind("a value");
  if (object.is(Kind::dict)) {
    if (const Value* found = object.dict().find(key)) return *found;
  } else if (is_repeatable(object) && key.is_whole()) {
    const int64_t count = length(object);
    const int64_t index = key.integer() + (key.integer() < 0 ? count : 0);
    if (index >= 0 && index < count) {
      return object.is_sequence() ? object.items()[index] : substring(object.text(), index, 1);
    }
  }
  if (key.is(Kind::string)) return attribute(object, key.view());
  return Value::undefined(message("item {}", to_string(key).view()));
}

Value slice(const Value& object, const Value& start, const Value& stop, const Value& step) {
  if (!is_repeatable(object)) object.reject_kind("a list or a string");
  const int64_t count = length(object);
  const int64_t stride =
      step.is(Kind::none) ? 1 : std::clamp(step.integer(), -count - 1, count + 1);
  if (stride == 0) reject("a slice's step is zero");
  const int64_t lowest = stride > 0 ? 0 : -1;
  const int64_t highest = lowest + count;
  const auto place = [&](const Value& bound, int64_t fallback) {
    if (bound.is(Kind::none)) return fallback;
    return std::clamp(bound.integer() + (bound.integer() < 0 ? count : 0), lowest, highest);
  };
  const int64_t first = place(start, stride > 0 ? lowest : highest);
  const int64_t last = place(stop, stride > 0 ? highest : lowest);
  if (object.is(Kind::string) && stride == 1) return substring(object.text(), first, last - first);

  const Value all = iterate(object);
  List items;
  for (int64_t i = first; stride > 0 ? i < last : i > last; i += stride) {
    items.push_back(all.items()[i]);
  }
  if (object.is_sequence()) return {std::move(items), object.kind()};
  return join(items, Text());
}

}  // namespace weft::jinja
