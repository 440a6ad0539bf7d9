// A value keeps the bytes that the file has, so reading a header allocates nothing for each of its
// 100,000s of strings, and writing one back loses nothing.
#include <cstring>
#include <utility>

#include "core/fail.h"
#include "io/gguf/format.h"

namespace weft {
namespace {

using Type = GgufValue::Type;

template <class T>
T number_at(std::string_view bytes, size_t offset) {
  T number;
  std::memcpy(&number, bytes.data() + offset, sizeof(T));
  return number;
}

std::string array_head(Type item_type, uint64_t count) {
  std::string bytes;
  gguf::append_number(bytes, item_type);
  gguf::append_number(bytes, count);
  return bytes;
}

std::string_view describe(Type type) {
  switch (type) {
    case Type::string:
      return "a string";
    case Type::array:
      return "an array";
    case Type::boolean:
      return "a bool";
    case Type::f32:
    case Type::f64:
      return "a real number";
    default:
      return "an integer";
  }
}

}  // namespace

GgufValue GgufValue::from_encoded(Type type, std::string bytes) {
  GgufValue value;
  value.type_ = type;
  value.encoded_ = std::make_shared<const std::string>(std::move(bytes));
  return value;
}

GgufValue::GgufValue(std::string_view text) {
  std::string bytes;
  gguf::append_string(bytes, text);
  *this = from_encoded(Type::string, std::move(bytes));
}

GgufValue::GgufValue(const std::vector<std::string>& texts) {
  std::string bytes = array_head(Type::string, texts.size());
  for (const std::string& text : texts) gguf::append_string(bytes, text);
  *this = from_encoded(Type::array, std::move(bytes));
}

GgufValue::GgufValue(Type type, std::span<const std::byte> numbers, bool as_array) {
  std::string bytes = as_array ? array_head(type, numbers.size() / gguf::fixed_size(type)) : "";
  bytes.append(reinterpret_cast<const char*>(numbers.data()), numbers.size());
  *this = from_encoded(as_array ? Type::array : type, std::move(bytes));
}

size_t GgufValue::size() const {
  if (!is_array()) reject_type("an array");
  return number_at<uint64_t>(*encoded_, sizeof(Type));
}

std::string_view GgufValue::as_string() const {
  if (!is_string()) reject_type("a string");
  return encoded().substr(sizeof(uint64_t));
}

std::vector<std::string_view> GgufValue::as_strings() const {
  if (!is_array() || (size() > 0 && type_at(0) != Type::string)) reject_type("an array of strings");
  std::vector<std::string_view> texts(size());
  std::string_view rest = encoded().substr(gguf::array_head_bytes);
  for (std::string_view& text : texts) {
    text = rest.substr(sizeof(uint64_t), number_at<uint64_t>(rest, 0));
    rest.remove_prefix(sizeof(uint64_t) + text.size());
  }
  return texts;
}

Type GgufValue::type_at(Item item) const {
  if (is_null()) reject("is missing");
  return item ? number_at<Type>(*encoded_, 0) : type_;
}

template <class T>
T GgufValue::load(Item item) const {
  return number_at<T>(*encoded_, item ? gguf::array_head_bytes + *item * sizeof(T) : 0);
}

double GgufValue::real(Item item) const {
  const Type type = type_at(item);
  if (gguf::fixed_size(type) == 0) reject_type(item ? "an array of numbers" : "a number");
  if (type == Type::f32) return load<float>(item);
  if (type == Type::f64) return load<double>(item);
  if (type == Type::u64) return static_cast<double>(load<uint64_t>(item));
  return static_cast<double>(static_cast<int64_t>(integer_bits(item, INT64_MIN, INT64_MAX)));
}

uint64_t GgufValue::integer_bits(Item item, int64_t lowest, uint64_t highest) const {
  const auto checked = [&](auto value) {
    if (std::cmp_less(value, lowest) || std::cmp_greater(value, highest)) {
      reject(message("must be from {} to {}, not {}", lowest, highest, value));
    }
    return static_cast<uint64_t>(value);
  };
  switch (type_at(item)) {
    case Type::boolean:
      return load<uint8_t>(item) != 0;
    case Type::u8:
      return checked(uint64_t{load<uint8_t>(item)});
    case Type::u16:
      return checked(uint64_t{load<uint16_t>(item)});
    case Type::u32:
      return checked(uint64_t{load<uint32_t>(item)});
    case Type::u64:
      return checked(load<uint64_t>(item));
    case Type::i8:
      return checked(int64_t{load<int8_t>(item)});
    case Type::i16:
      return checked(int64_t{load<int16_t>(item)});
    case Type::i32:
      return checked(int64_t{load<int32_t>(item)});
    case Type::i64:
      return checked(load<int64_t>(item));
    default:
      reject_type(item ? "an array of integers" : highest == 1 ? "a bool" : "an integer");
  }
}

void GgufValue::reject(std::string_view complaint) const {
  fail<FormatError>(source_, "'{}' {}", key_, complaint);
}

void GgufValue::reject_type(std::string_view expected) const {
  if (is_null()) reject("is missing");
  const std::string items = is_array() ? message(" of which each is {}", describe(type_at(0))) : "";
  reject(message("must be {}, not {}{}", expected, describe(type_), items));
}

GgufValue GgufMetadata::operator[](std::string_view key) const {
  const auto found = values_.find(key);
  GgufValue value = found == values_.end() ? GgufValue() : found->second;
  value.source_ = source_;
  value.key_ = key;
  return value;
}

GgufMetadata& GgufMetadata::set(std::string_view key, GgufValue value) {
  std::string name(key);
  if (value.is_null()) {
    if (values_.erase(name) > 0) std::erase(keys_, name);
  } else if (values_.insert_or_assign(name, std::move(value)).second) {
    keys_.push_back(std::move(name));
  }
  return *this;
}

}  // namespace weft
