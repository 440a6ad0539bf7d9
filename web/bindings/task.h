#pragma once

#include <coroutine>
#include <utility>

#include "io/json.h"

namespace weft::web {

/// A command under way: a coroutine that ends with `co_return` of its result, and waits only
/// through its Call. Destroying it unwinds it from where it waits.
class Task {
 public:
  struct promise_type {
    Task get_return_object() { return Task(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_value(Json value) { result = std::move(value); }
    [[noreturn]] void unhandled_exception() { throw; }

    Json result;
  };

  Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Task& operator=(Task&&) = delete;
  ~Task() {
    if (handle_) handle_.destroy();
  }

  /// Runs to the next wait. Throws what the command throws.
  void resume() const { handle_.resume(); }
  bool done() const { return handle_.done(); }
  const Json& result() const { return handle_.promise().result; }

 private:
  using Handle = std::coroutine_handle<promise_type>;

  explicit Task(Handle handle) : handle_(handle) {}

  Handle handle_;
};

}  // namespace weft::web
