#include "generate/native/cleanup.h"

#include <condition_variable>
#include <mutex>
#include <thread>

#include "weft/generate/job.h"

namespace weft {
namespace {

struct Cleanups {
  std::mutex mutex;
  std::condition_variable ended;
  int64_t pending = 0;
};

// Never destroyed: a static may own a job.
Cleanups& cleanups() {
  static auto* const instance = new Cleanups;
  return *instance;
}

enum class ThreadRole { app, app_ending, background };
thread_local ThreadRole thread_role = ThreadRole::app;

struct ExitGuard {
  ~ExitGuard() {
    thread_role = ThreadRole::app_ending;
    wait_for_cleanup();
  }
};

}  // namespace

PendingCleanup::PendingCleanup() {
  const std::lock_guard lock(cleanups().mutex);
  ++cleanups().pending;
}

PendingCleanup::~PendingCleanup() {
  const std::lock_guard lock(cleanups().mutex);
  if (--cleanups().pending == 0) cleanups().ended.notify_all();
}

void wait_for_cleanup() {
  std::unique_lock lock(cleanups().mutex);
  cleanups().ended.wait(lock, [] { return cleanups().pending == 0; });
}

void wait_for_cleanup_at_exit() {
  if (thread_role == ThreadRole::app) {
    thread_local const ExitGuard guard;
  } else if (thread_role == ThreadRole::app_ending) {
    wait_for_cleanup();
  }
}

void mark_as_background_thread() { thread_role = ThreadRole::background; }

void destroy_in_background(std::shared_ptr<const void> object) noexcept {
  if (!object) return;
  try {
    std::thread([pending = std::make_unique<PendingCleanup>(), held = std::move(object)]() mutable {
      mark_as_background_thread();
      held.reset();
    }).detach();
  } catch (const std::exception&) {
    return;  // there is no thread to be had, so this one drops it
  }
  wait_for_cleanup_at_exit();
}

}  // namespace weft
