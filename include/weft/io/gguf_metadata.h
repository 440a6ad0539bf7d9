#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace weft {

/// A value in a GGUF header: a number, a bool, a string, or an array of one of these. It is cheap
/// to copy. One from GgufMetadata knows its key, so an accessor's FormatError reads
/// "[m.gguf] 'llama.block_count' must be an integer, not a string".
class GgufValue {
 public:
  /// In the format's own numbering.
  enum class Type : uint32_t {
    u8,
    i8,
    u16,
    i16,
    u32,
    i32,
    f32,
    boolean,
    string,
    array,
    u64,
    i64,
    f64
  };

  /// A missing value.
  GgufValue() = default;
  GgufValue(std::string_view text);
  GgufValue(const std::string& text) : GgufValue(std::string_view(text)) {}
  GgufValue(const char* text) : GgufValue(std::string_view(text)) {}
  GgufValue(const std::vector<std::string>& texts);
  /// The C++ type decides the stored one. llama.cpp expects uint32_t for most counts and ids.
  template <class T>
    requires std::is_arithmetic_v<T>
  GgufValue(T number) : GgufValue(type_of<T>(), std::as_bytes(std::span(&number, 1)), false) {}
  template <class T>
    requires std::is_arithmetic_v<T>
  GgufValue(const std::vector<T>& numbers)
      : GgufValue(type_of<T>(), std::as_bytes(std::span(numbers)), true) {}

  bool is_null() const { return !encoded_; }
  bool is_string() const { return type_ == Type::string; }
  bool is_array() const { return type_ == Type::array; }
  Type type() const { return type_; }
  /// The items of an array.
  size_t size() const;

  /// These two are views, valid while any copy of the value lives.
  std::string_view as_string() const;
  std::vector<std::string_view> as_strings() const;
  /// T is bool, a number type, std::string or a vector of these. An integer of any width is
  /// checked against T's range.
  template <class T>
  T as() const {
    if constexpr (std::is_arithmetic_v<T>) {
      return number<T>(std::nullopt);
    } else if constexpr (std::is_same_v<T, std::string>) {
      return T(as_string());
    } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
      const auto views = as_strings();
      return T(views.begin(), views.end());
    } else {
      T items(size());
      for (size_t i = 0; i < items.size(); ++i) items[i] = number<typename T::value_type>(i);
      return items;
    }
  }
  template <class T>
  std::optional<T> as_optional() const {
    return is_null() ? std::nullopt : std::optional<T>(as<T>());
  }
  template <class T>
  T value_or(T fallback) const {
    return is_null() ? std::move(fallback) : as<T>();
  }
  std::string value_or(const char* fallback) const {
    return std::string(is_null() ? fallback : as_string());
  }

  /// Throws FormatError("[source] 'key' `complaint`").
  [[noreturn]] void reject(std::string_view complaint) const;

  // For the library's own use: the bytes that follow the type in a file, already checked.
  static GgufValue from_encoded(Type type, std::string bytes);
  std::string_view encoded() const { return encoded_ ? *encoded_ : std::string_view(); }

 private:
  friend class GgufMetadata;
  /// An index into an array, or nothing for the value itself.
  using Item = std::optional<size_t>;

  template <class T>
  static constexpr Type type_of() {
    constexpr bool has_sign = std::is_signed_v<T>;
    if (std::is_same_v<T, bool>) return Type::boolean;
    if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? Type::f32 : Type::f64;
    if (sizeof(T) == 1) return has_sign ? Type::i8 : Type::u8;
    if (sizeof(T) == 2) return has_sign ? Type::i16 : Type::u16;
    if (sizeof(T) == 4) return has_sign ? Type::i32 : Type::u32;
    return has_sign ? Type::i64 : Type::u64;
  }
  template <class T>
  T number(Item item) const {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(real(item));
    } else {
      return static_cast<T>(integer_bits(item, Limits::min(), Limits::max()));
    }
  }

  GgufValue(Type type, std::span<const std::byte> numbers, bool as_array);
  Type type_at(Item item) const;
  template <class T>
  T load(Item item) const;
  double real(Item item) const;
  uint64_t integer_bits(Item item, int64_t lowest, uint64_t highest) const;
  [[noreturn]] void reject_type(std::string_view expected) const;

  Type type_ = Type::u8;
  std::shared_ptr<const std::string> encoded_;
  std::string source_ = "GGUF";
  std::string key_;
};

/// The keys and values of a GGUF header.
class GgufMetadata {
 public:
  /// `source` stands for the file in errors.
  explicit GgufMetadata(std::string source = "GGUF") : source_(std::move(source)) {}

  const std::string& source() const { return source_; }
  bool contains(std::string_view key) const { return values_.contains(key); }
  /// Null if the key is missing.
  GgufValue operator[](std::string_view key) const;
  /// In the order in which they were first set.
  const std::vector<std::string>& keys() const { return keys_; }

  /// Adds or replaces a value. A null one removes the key.
  GgufMetadata& set(std::string_view key, GgufValue value);

 private:
  std::string source_;
  std::vector<std::string> keys_;
  std::map<std::string, GgufValue, std::less<>> values_;
};

}  // namespace weft
