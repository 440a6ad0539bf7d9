#pragma once

#include <functional>
#include <optional>
#include <string_view>

namespace weft {

enum class LogLevel { info, warning };

using LogSink = std::function<void(LogLevel, std::string_view message)>;

/// Sends the library's messages to `sink`; an empty one restores standard error.
void set_log_sink(LogSink sink);

/// Drops the messages below `least`, and all of them if there is none. At first none is dropped.
void set_log_level(std::optional<LogLevel> least);

void log_message(LogLevel level, std::string_view message);

}  // namespace weft
