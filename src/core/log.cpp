#include "weft/log.h"

#include <cstdio>
#include <mutex>

#include "core/fail.h"

namespace weft {
namespace {

struct SinkHolder {
  std::mutex mutex;
  LogSink sink;
  std::optional<LogLevel> least = LogLevel::info;
};

// Never destroyed: a device that closes at exit may still log.
SinkHolder& holder() {
  static auto* const instance = new SinkHolder;
  return *instance;
}

}  // namespace

void set_log_sink(LogSink sink) {
  const std::lock_guard lock(holder().mutex);
  holder().sink = std::move(sink);
}

void set_log_level(std::optional<LogLevel> least) {
  const std::lock_guard lock(holder().mutex);
  holder().least = least;
}

void log_message(LogLevel level, std::string_view message) {
  std::unique_lock lock(holder().mutex);
  if (!holder().least || level < *holder().least) return;
  const LogSink sink = holder().sink;
  lock.unlock();
  if (sink) {
    sink(level, message);
  } else {
    std::fprintf(stderr, "%s%.*s\n", level == LogLevel::warning ? "warning: " : "",
                 static_cast<int>(message.size()), message.data());
  }
}

std::string format_bytes(uint64_t bytes) {
  if (bytes < 1024) return message("{} B", bytes);
  constexpr std::string_view prefixes = "KMGTPE";
  auto value = static_cast<double>(bytes) / 1024;
  size_t prefix = 0;
  for (; value >= 1024; value /= 1024) ++prefix;
  return message("{:.1f} {}iB", value, prefixes[prefix]);
}

}  // namespace weft
