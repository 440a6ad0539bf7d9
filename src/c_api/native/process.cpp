// Versions, logging and threads.
#include <mutex>

#include "c_api/native/boundary.h"
#include "weft/generate/job.h"
#include "weft/log.h"

using weft::c_api::Call;
using weft::c_api::guarded;

namespace {

struct LogReceiver {
  std::mutex mutex;  // held through a call, so that none is left when the callback is replaced
  weft_log_callback callback = nullptr;
  void* user_data = nullptr;
};

// Never destroyed: a device that closes at exit may still log.
LogReceiver& log_receiver() {
  static auto* const instance = new LogReceiver;
  return *instance;
}

void pass_to_receiver(weft::LogLevel level, std::string_view text) {
  LogReceiver& receiver = log_receiver();
  const std::lock_guard lock(receiver.mutex);
  if (receiver.callback == nullptr) return;
  receiver.callback(level == weft::LogLevel::warning ? WEFT_LOG_WARNING : WEFT_LOG_INFO,
                    std::string(text).c_str(), receiver.user_data);
}

}  // namespace

int32_t weft_c_api_version() { return WEFT_C_API_VERSION; }
const char* weft_version() { return WEFT_VERSION; }

weft_status weft_set_log_callback(weft_log_callback callback, void* user_data) {
  return guarded(__func__, [&](Call) {
    LogReceiver& receiver = log_receiver();
    const std::lock_guard lock(receiver.mutex);
    receiver.callback = callback;
    receiver.user_data = user_data;
    weft::set_log_sink(callback != nullptr ? pass_to_receiver : weft::LogSink());
  });
}

weft_status weft_set_log_level(int32_t level) {
  return guarded(__func__, [&](Call call) {
    switch (level) {
      case WEFT_LOG_INFO:
        return weft::set_log_level(weft::LogLevel::info);
      case WEFT_LOG_WARNING:
        return weft::set_log_level(weft::LogLevel::warning);
      case WEFT_LOG_OFF:
        return weft::set_log_level(std::nullopt);
      default:
        call.refuse("{} is not a level", level);
    }
  });
}

weft_status weft_set_cpu_threads(int32_t count) {
  return guarded(__func__, [&](Call) { weft::set_cpu_threads(count); });
}

void weft_wait_for_cleanup() { weft::wait_for_cleanup(); }
