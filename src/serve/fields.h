#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "core/fail.h"
#include "io/json.h"
#include "serve/api_error.h"

namespace weft::serve {

/// An object in a request. A null member counts as absent, and each refusal names its field.
class Fields {
 public:
  explicit Fields(Json object);

  /// Null if absent.
  Json take(std::string_view name);

  /// convert(value), with any InputError blamed on the field. Nothing if absent.
  template <class Convert>
  auto read(std::string_view name, const Convert& convert)
      -> std::optional<decltype(convert(Json()))> {
    const Json value = take(name);
    if (value.is_null()) return std::nullopt;
    try {
      return convert(value);
    } catch (const InputError&) {
      throw ApiError::from(std::current_exception(), value.field());
    }
  }
  template <class T>
  std::optional<T> read(std::string_view name) {
    return read(name, [](const Json& value) { return value.as<T>(); });
  }
  template <class T>
  std::optional<T> read(std::string_view name, T lowest, T highest) {
    return read(name, [=](const Json& value) { return within(value, lowest, highest); });
  }

  template <class T>
  static T within(const Json& value, T lowest, T highest) {
    const T number = value.as<T>();
    if (number < lowest || number > highest) {
      value.reject(message("must be from {} to {}, not {}", lowest, highest, number));
    }
    return number;
  }

  /// For a feature that Weft lacks: the field may hold only values that ask for nothing.
  void allow_only(std::string_view name, std::initializer_list<Json> neutral);
  /// Refuses any member that has not been taken.
  void finish() const;

  [[noreturn]] void refuse(std::string_view name, std::string_view complaint,
                           const std::string& code = "") const;

 private:
  Json object_;
  std::vector<std::string> taken_;
};

}  // namespace weft::serve
