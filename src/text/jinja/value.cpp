#include "text/jinja/value.h"

#include <algorithm>
#include <array>

#include "core/fail.h"
#include "io/json.h"

namespace weft::jinja {
namespace {

Value number_from_json(const Json& json) {
  constexpr size_t most_digits = 18;  // that always fit
  const std::string digits = json.dump();
  const bool whole = digits.find_first_of(".e") == std::string::npos;
  if (whole && digits.size() <= most_digits) return json.as<int64_t>();
  const auto real = json.as<double>();
  return whole && real < 0x1p63 ? Value(json.as<int64_t>()) : Value(real);
}

bool same_text(std::string_view left, std::string_view right) {
  Budget::scan(left.size() == right.size() ? left.size() : 0);
  return left == right;
}

}  // namespace

Value::Value() = default;
Value::Value(const Value&) = default;
Value::Value(Value&&) noexcept = default;
Value& Value::operator=(const Value&) = default;
Value& Value::operator=(Value&&) noexcept = default;
Value::~Value() = default;

template <class T>
Value::Value(Kind kind, T object, int depth)
    : kind_(kind),
      depth_(depth),
      object_(std::allocate_shared<T>(Metered<T>(), std::move(object))) {
  if (depth > max_value_depth) {
    reject(message("a value is nested more than {} levels deep", max_value_depth));
  }
}

template <class T>
const T& Value::object() const {
  return *static_cast<const T*>(object_.get());
}

Value::Value(bool value) : kind_(Kind::boolean), integer_(value ? 1 : 0) {}
Value::Value(int64_t value) : kind_(Kind::integer), integer_(value) {}
Value::Value(double value) : kind_(Kind::real), real_(value) {}
Value::Value(Text text) : Value(Kind::string, std::move(text), 0) {}

Value::Value(List items, Kind kind) {
  int depth = 0;
  for (const Value& item : items) depth = std::max(depth, item.depth_);
  *this = Value(kind, std::move(items), depth + 1);
}

Value::Value(Dict entries) {
  int depth = 0;
  for (const auto& [key, value] : entries.entries) {
    depth = std::max({depth, key.depth_, value.depth_});
  }
  *this = Value(Kind::dict, std::move(entries), depth + 1);
}

Value Value::none() {
  Value value;
  value.kind_ = Kind::none;
  return value;
}

Value Value::undefined(std::string_view name) { return {Kind::undefined, Text(name), 0}; }
Value Value::name_space(Dict* members) { return {Kind::name_space, members, 0}; }

Value Value::loop(const Value& items, size_t index) {
  Value value = items;
  value.kind_ = Kind::loop;
  value.integer_ = static_cast<int64_t>(index);
  return value;
}

Value Value::function(Function body, const Value& captured) {
  return {Kind::function, std::move(body), captured.depth_ + 1};
}

Value Value::from_json(const Json& json, int origin) {
  if (json.is_null()) return none();
  if (json.is_bool()) return json.as<bool>();
  if (json.is_number()) return number_from_json(json);
  if (json.is_string()) return Text(json.as_string(), origin);
  if (json.is_array()) {
    List items;
    for (const Json& item : json.items()) items.push_back(from_json(item, origin));
    return items;
  }
  Dict dict;
  for (const auto& [key, member] : json.members()) {
    dict.entries.emplace_back(Text(key, origin), from_json(member, origin));
  }
  return dict;
}

std::string_view Value::type_name() const {
  static constexpr std::array names{"undefined", "none",        "a boolean", "an integer",
                                    "a float",   "a string",    "a list",    "a tuple",
                                    "a dict",    "a namespace", "a loop",    "a function"};
  return names[static_cast<size_t>(kind_)];
}

bool Value::truthy() const {
  if (is_number()) return real() != 0;
  if (is(Kind::string)) return !view().empty();
  if (is_sequence()) return !items().empty();
  if (is(Kind::dict)) return !dict().entries.empty();
  return given();
}

int64_t Value::integer() const {
  if (!is_whole() && !is(Kind::loop)) reject_kind("an integer");
  return integer_;
}

double Value::real() const {
  if (!is_number()) reject_kind("a number");
  return is_whole() ? static_cast<double>(integer_) : real_;
}

const Text& Value::text() const {
  if (!is(Kind::string)) reject_kind("a string");
  return object<Text>();
}

const List& Value::items() const {
  if (!is_sequence() && !is(Kind::loop)) reject_kind("a list");
  return object<List>();
}

const Dict& Value::dict() const {
  if (!is(Kind::dict)) reject_kind("a dict");
  return object<Dict>();
}

Dict& Value::members() const {
  if (!is(Kind::name_space)) reject_kind("a namespace");
  return *object<Dict*>();
}

Value Value::call(Arguments arguments) const {
  if (!defined() && object_) refuse("function or method", object<Text>().view());
  if (!is(Kind::function)) reject_kind("a function");
  return object<Function>()(std::move(arguments));
}

void Value::reject_kind(std::string_view what) const {
  if (!defined() && object_) reject(message("'{}' is undefined", object<Text>().view()));
  reject(message("expected {}, not {}", what, type_name()));
}

bool operator==(const Value& left, const Value& right) {
  using Kind = Value::Kind;
  Budget::spend();
  if (left.is_whole() && right.is_whole()) return left.integer_ == right.integer_;
  if (left.is_number() && right.is_number()) return left.real() == right.real();
  if (left.kind_ != right.kind_) return false;
  if (!left.given()) return true;
  if (left.is(Kind::string)) return same_text(left.view(), right.view());
  if (left.is_sequence()) return left.items() == right.items();
  if (!left.is(Kind::dict)) return left.object_ == right.object_;
  return left.dict().entries.size() == right.dict().entries.size() &&
         std::ranges::all_of(left.dict().entries, [&](const Dict::Entry& entry) {
           const Value* other = right.dict().find(entry.first);
           return other != nullptr && *other == entry.second;
         });
}

const Value* Dict::find(const Value& key) const {
  for (const auto& [candidate, value] : entries) {
    if (candidate == key) return &value;
  }
  return nullptr;
}

const Value* Dict::find_name(std::string_view key) const {
  for (const auto& [candidate, value] : entries) {
    if (!candidate.is(Value::Kind::string)) {
      Budget::spend();
    } else if (same_text(candidate.view(), key)) {
      return &value;
    }
  }
  return nullptr;
}

void Dict::set(Value key, Value value) {
  for (auto& [candidate, slot] : entries) {
    if (candidate == key) {
      slot = std::move(value);
      return;
    }
  }
  entries.emplace_back(std::move(key), std::move(value));
}

const Value& Arguments::operator[](size_t index) const {
  static const Value missing;
  return index < positional.size() ? positional[index] : missing;
}

Value Arguments::get(size_t index, Value fallback) const {
  if ((*this)[index].given()) return positional[index];
  return fallback;
}

}  // namespace weft::jinja
