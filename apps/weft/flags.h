// Declaring a command's flags. Only parse.cpp includes the parser.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace weft::cli {

/// A size such as 512M, 1.5GiB or 8GB.
struct ByteCount {
  uint64_t bytes = 0;
};

/// These take all of `text` or throw ArgumentError naming `flag`.
int64_t parse_integer(std::string_view flag, std::string_view text, int64_t lowest,
                      int64_t highest);
uint64_t parse_unsigned(std::string_view flag, std::string_view text);
double parse_number(std::string_view flag, std::string_view text);
ByteCount parse_byte_count(std::string_view flag, std::string_view text);

struct Flag {
  enum class Kind { boolean, single, repeated };

  Flag& required() { return is_required = true, *this; }
  Flag& choices(std::vector<std::string> values) { return allowed = std::move(values), *this; }
  /// For an integer.
  Flag& at_least(int64_t value) { return lowest = value, *this; }
  Flag& at_most(int64_t value) { return highest = value, *this; }
  /// What --help calls the value, such as "FILE".
  Flag& value_name(std::string text) { return placeholder = std::move(text), *this; }

  std::string name;
  std::string help;
  Kind kind = Kind::single;
  std::string placeholder;
  bool is_required = false;
  std::vector<std::string> allowed;
  int64_t lowest = std::numeric_limits<int64_t>::min();
  int64_t highest = std::numeric_limits<int64_t>::max();
  std::function<void(const Flag&, const std::string& text)> store;
};

class Flags {
 public:
  /// "--name VALUE", or a positional argument if `name` has no dashes. T is a string, a number or
  /// ByteCount; an optional of one; a vector of one, for a flag that may repeat; or bool, for a
  /// flag without a value. `target` is left alone if the flag is not given.
  template <class T>
  Flag& option(std::string name, T& target, std::string help) {
    Flag& flag = flags_.emplace_back(Flag{.name = std::move(name), .help = std::move(help)});
    if constexpr (std::is_same_v<T, bool>) {
      flag.kind = Flag::Kind::boolean;
      flag.store = [&target](const Flag&, const std::string&) { target = true; };
    } else if constexpr (requires { target.has_value(); }) {
      bind<typename T::value_type>(flag, [&target](auto value) { target = std::move(value); });
    } else if constexpr (requires { target.emplace_back(); }) {
      flag.kind = Flag::Kind::repeated;
      bind<typename T::value_type>(flag,
                                   [&target](auto value) { target.push_back(std::move(value)); });
    } else {
      bind<T>(flag, [&target](T value) { target = std::move(value); });
    }
    return flag;
  }

  /// A flag that stores its value itself.
  void add(Flag flag) { flags_.push_back(std::move(flag)); }

  /// The required positional argument MODEL.
  Flag& model(std::string& target) {
    return option("MODEL", target,
                  "A model folder, a .gguf file, or a hub name such as openai-community/gpt2")
        .value_name("")
        .required();
  }

  /// Exactly one of these flags must be given.
  void one_of(std::vector<std::string> names) { groups_.push_back(std::move(names)); }

  const std::deque<Flag>& all() const { return flags_; }
  const std::vector<std::vector<std::string>>& groups() const { return groups_; }

 private:
  template <class T>
  static T convert(const Flag& flag, const std::string& text) {
    if constexpr (std::is_same_v<T, ByteCount>) {
      return parse_byte_count(flag.name, text);
    } else if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(parse_number(flag.name, text));
    } else if constexpr (std::is_unsigned_v<T> && sizeof(T) == sizeof(uint64_t)) {
      return parse_unsigned(flag.name, text);
    } else if constexpr (std::is_integral_v<T>) {
      using Limits = std::numeric_limits<T>;
      return static_cast<T>(parse_integer(flag.name, text,
                                          std::max<int64_t>(flag.lowest, Limits::min()),
                                          std::min<int64_t>(flag.highest, Limits::max())));
    } else {
      return text;
    }
  }

  template <class T, class Store>
  static void bind(Flag& flag, Store store) {
    flag.placeholder = std::is_integral_v<T> ? "N" : std::is_floating_point_v<T> ? "X" : "TEXT";
    flag.store = [store](const Flag& self, const std::string& text) {
      store(convert<T>(self, text));
    };
  }

  std::deque<Flag> flags_;  // so that references stay valid as it grows
  std::vector<std::vector<std::string>> groups_;
};

}  // namespace weft::cli
