// The module's exports, which start, resume and cancel calls.

#include <map>
#include <new>
#include <optional>

#include "call.h"
#include "host.h"
#include "weft/train/run.h"

namespace weft::web {
namespace {

/// As `Progress` in the worker's engine.ts.
enum class Progress : int32_t { done, runnable, waiting };

struct RunningCall {
  RunningCall(int32_t id, const Json& request) : call(id, request) {}

  Call call;
  std::optional<Task> task;  // refers to the call, so it is destroyed first
};

std::map<std::string_view, Command::Function>& command_table() {
  static std::map<std::string_view, Command::Function> table;
  return table;
}

std::map<int32_t, RunningCall>& running_calls() {
  static std::map<int32_t, RunningCall> calls;
  return calls;
}

template <class E>
bool is_a(const std::exception& error) {
  return dynamic_cast<const E*>(&error) != nullptr;
}

/// An ErrorCode of types.ts.
std::string_view error_code(const std::exception& error) {
  const std::string_view what = error.what();
  if (is_a<ClosedError>(error)) return "closed";
  if (is_a<OutOfMemoryError>(error) || is_a<std::bad_alloc>(error)) return "out-of-memory";
  if (is_a<DeviceError>(error) && what.starts_with("[gpu] the device was lost")) {
    return "device-lost";
  }
  if (what.starts_with(message("[{}]", arguments_name))) return "argument";
  if (is_a<DivergenceError>(error)) return "diverged";
  if (is_a<FormatError>(error)) return "format";
  if (is_a<UnsupportedError>(error)) return "unsupported";
  if (is_a<NotFoundError>(error)) return "not-found";
  return is_a<InputError>(error) ? "argument" : "internal";
}

template <class Work>
Progress advance_call(int32_t id, const Work& work) {
  Json outcome = Json::object({{"id", id}});
  try {
    if (const Progress progress = work(); progress != Progress::done) return progress;
    outcome.set("result", running_calls().at(id).task->result());
  } catch (const std::exception& error) {
    const char* what =
        is_a<std::bad_alloc>(error) ? "[weft] WebAssembly's memory is full" : error.what();
    outcome.set("error", Json::object({{"code", error_code(error)}, {"message", what}}));
  }
  running_calls().erase(id);
  post(outcome);
  return Progress::done;
}

Progress start_call(int32_t id, size_t request_size) {
  std::string text(request_size, '\0');
  weft_host_request(text.data(), text.size());
  const Json request = Json::parse(text, arguments_name);
  RunningCall& running = running_calls().try_emplace(id, id, request).first->second;
  const std::string name = request["command"].as_string();
  const auto command = command_table().find(name);
  if (command == command_table().end()) {
    fail<UnsupportedError>("weft", "this build has no command '{}'", name);
  }
  running.task.emplace(command->second(running.call));
  return Progress::runnable;
}

Progress resume_call(RunningCall& running) {
  if (!running.call.may_resume()) return Progress::waiting;
  running.task->resume();
  return running.task->done() ? Progress::done : Progress::runnable;
}

}  // namespace

Command::Command(std::string_view name, Function function) { command_table()[name] = function; }

// Emscripten exports the functions that are marked as used.
extern "C" {

[[gnu::used]] Progress weft_start(int32_t id, size_t request_size) {
  return advance_call(id, [&] { return start_call(id, request_size); });
}

[[gnu::used]] Progress weft_resume(int32_t id) {
  return advance_call(id, [&] { return resume_call(running_calls().at(id)); });
}

[[gnu::used]] void weft_cancel(int32_t id) {
  if (const auto found = running_calls().find(id); found != running_calls().end()) {
    found->second.call.cancel();
  }
}
}

}  // namespace weft::web
