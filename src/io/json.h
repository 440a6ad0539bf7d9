// JSON values, for reading and for building. Only json.cpp includes the parser.
#pragma once

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace weft {

class ModelFiles;

/// A value that is cheap to copy; changing a copy leaves the original alone. Objects keep their
/// keys in order. A parsed value knows where it came from, so an accessor's FormatError reads
/// "[config.json] 'rope.factor' must be a number, not true".
class Json {
 public:
  using Member = std::pair<std::string, Json>;

  static constexpr size_t max_bytes = size_t{128} << 20;
  static constexpr size_t max_values = size_t{4} << 20;
  static constexpr size_t max_depth = 100;

  /// Skips a byte-order mark and decodes UTF-16. Of two equal keys the last wins. `source` names
  /// the text in errors.
  static Json parse(std::string_view text, std::string_view source);

  Json() = default;
  Json(std::nullptr_t) {}
  Json(std::string text);
  Json(std::string_view text) : Json(std::string(text)) {}
  Json(const char* text) : Json(std::string(text)) {}
  template <class T>
    requires std::is_arithmetic_v<T>
  Json(T value) {
    if constexpr (std::is_same_v<T, bool> || std::is_floating_point_v<T>) {
      assign(value);
    } else {
      assign(std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>{value});
    }
  }
  template <class T>
  Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}
  template <class T>
  Json(const std::vector<T>& values) : Json(array()) {
    for (const T& value : values) push_back(value);
  }
  static Json array(std::initializer_list<Json> items = {});
  static Json object(std::initializer_list<Member> members = {});

  /// Adds or replaces a member of an object.
  Json& set(std::string_view key, Json value);
  /// Appends to an array.
  Json& push_back(Json value);

  /// True for a missing member too.
  bool is_null() const;
  bool is_bool() const;
  bool is_number() const;
  bool is_string() const;
  bool is_array() const;
  bool is_object() const;

  /// A member of an object. A missing one is null, and so are the members of null.
  Json operator[](std::string_view key) const;
  /// Whether the key is there, even with the value null.
  bool contains(std::string_view key) const;
  const std::vector<Member>& members() const;
  const std::vector<Json>& items() const;

  const std::string& as_string() const;
  /// T is bool, a number type, std::string or a vector of these. Integers are checked against
  /// T's range, and may be written as 3.0.
  template <class T>
  T as() const {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::is_same_v<T, bool>) {
      return as_bool();
    } else if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(as_double());
    } else if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(integer_bits(Limits::min(), Limits::max()));
    } else if constexpr (std::is_same_v<T, std::string>) {
      return as_string();
    } else {
      T values;
      for (const Json& item : items()) values.push_back(item.as<typename T::value_type>());
      return values;
    }
  }
  /// Nothing if the value is null or missing.
  template <class T>
  std::optional<T> as_optional() const {
    return is_null() ? std::nullopt : std::optional<T>(as<T>());
  }
  template <class T>
  T value_or(T fallback) const {
    return is_null() ? std::move(fallback) : as<T>();
  }
  std::string value_or(const char* fallback) const { return is_null() ? fallback : as_string(); }

  /// The name given to parse().
  std::string source() const;
  /// Such as "model.merges[3]"; empty at the top.
  std::string field() const;
  /// Throws FormatError("[source] 'field' `complaint`").
  [[noreturn]] void reject(std::string_view complaint) const;

  /// On one line if `indent` is 0. Invalid UTF-8 becomes U+FFFD, and NaN and infinities null. A
  /// float or double takes the fewest digits that read back as the same value.
  std::string dump(int indent = 0) const;

  /// Numbers compare by value, and objects whatever the order of their keys.
  bool operator==(const Json& other) const;

 private:
  struct Node;
  struct Place;
  class Builder;

  void assign(bool value);
  void assign(int64_t value);
  void assign(uint64_t value);
  void assign(float value);
  void assign(double value);
  bool as_bool() const;
  double as_double() const;
  uint64_t integer_bits(int64_t lowest, uint64_t highest) const;
  template <class T>
  const T* get() const;
  template <class T>
  T& edit();
  [[noreturn]] void reject_type(std::string_view expected) const;
  void write(std::string& out, int indent, int depth) const;

  std::shared_ptr<Node> node_;  // empty for null
  std::shared_ptr<const Place> place_;
};

Json read_json(const std::filesystem::path& path);
Json read_json(const ModelFiles& files, std::string_view name);

}  // namespace weft
