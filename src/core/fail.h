// Formatting of messages, and throwing them.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

#include "weft/dtype.h"
#include "weft/error.h"
#include "weft/log.h"
#include "weft/shape.h"

namespace weft {

template <class T>
decltype(auto) printable(const T& value) {
  if constexpr (std::is_same_v<T, Shape> || std::is_same_v<T, DType>) {
    return to_string(value);
  } else if constexpr (requires { value.native(); }) {
    return value.string();  // a path, without including <filesystem>
  } else {
    return (value);
  }
}

/// fmt::format that also prints shapes, dtypes and paths.
template <class... Args>
std::string message(std::string_view format, const Args&... args) {
  return [&](const auto&... values) {
    return fmt::vformat(format, fmt::make_format_args(values...));
  }(printable(args)...);
}

/// Throws E("[where] what").
template <class E, class... Args>
[[noreturn]] void fail(std::string_view where, std::string_view format, const Args&... args) {
  throw E(message("[{}] {}", where, message(format, args...)));
}

template <class... Args>
void warn(std::string_view format, const Args&... args) {
  log_message(LogLevel::warning, message(format, args...));
}

/// "147.2 MiB".
std::string format_bytes(uint64_t bytes);

}  // namespace weft
