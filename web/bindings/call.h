// A command is a coroutine that JavaScript calls by name:
//
//   Task count(Call& call) {
//     const auto model = call.object<Model>(call["model"]);
//     while (!work.done() && !call.cancelled()) {
//       co_await call.until([&] { return work.poll(); });
//       call.emit(work.step());
//     }
//     co_return Json::object({{"steps", work.steps()}});
//   }
//   const Command count_command("count", count);
//
// Other calls run during a wait, so a scope that sets global state (NoGrad, GeneratorScope) must
// not span one.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/fail.h"
#include "objects.h"
#include "task.h"
#include "weft/io/byte_source.h"
#include "weft/tensor.h"

namespace weft::web {

/// Names a request in the errors of Json's accessors, which JavaScript then gets as "argument".
inline constexpr std::string_view arguments_name = "arguments";

class Call {
 public:
  Call(int32_t id, const Json& request);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  /// An argument; null if it was left out.
  Json operator[](std::string_view name) const { return arguments_[name]; }
  /// An argument that was a Blob or a Uint8Array. It may outlive the call.
  std::shared_ptr<const ByteSource> bytes(const Json& argument) const;
  /// An argument that was a handle. Throws ClosedError or ArgumentError.
  template <class T>
  std::shared_ptr<T> object(const Json& handle) {
    auto found = std::dynamic_pointer_cast<T>(find_object(handle.as<int32_t>()));
    if (!found) fail<ArgumentError>(arguments_name, "'{}' is the wrong kind", handle.field());
    used_.push_back(found);
    return found;
  }

  /// Sends an item of the call's stream.
  void emit(Json item) const;
  /// A value for an item or the result, which JavaScript gets as a Uint8Array or a Float32Array.
  Json attach(std::span<const std::byte> bytes) const;
  Json attach(std::span<const float> values) const;
  /// Whether the caller wants the stream to end now, with what has been done as its result.
  bool cancelled() const { return cancelled_; }

  /// co_await: lets other calls run, and goes on once `ready` holds. It is asked again whenever
  /// the GPU has made progress.
  [[nodiscard]] std::suspend_always until(std::function<bool()> ready);
  /// co_await: lets other calls run.
  [[nodiscard]] std::suspend_always pause() { return until(nullptr); }

  struct Reading : std::suspend_always {
    Tensor await_resume() const { return readback->result(); }

    std::shared_ptr<Readback> readback;
  };
  /// co_await: the tensor's present value, on the CPU.
  [[nodiscard]] Reading read(const Tensor& tensor);

  // For the dispatcher.
  void cancel() { cancelled_ = true; }
  /// Whether the wait is over. Throws ClosedError.
  bool may_resume();

 private:
  Json attach_as(std::string_view type, std::span<const std::byte> bytes) const;

  int32_t id_;
  Json arguments_;
  std::vector<std::shared_ptr<const ByteSource>> sources_;
  std::vector<std::shared_ptr<Object>> used_;
  std::function<bool()> ready_;
  bool cancelled_ = false;
};

/// Registers a command, as a constant at namespace scope.
struct Command {
  using Function = Task (*)(Call&);

  Command(std::string_view name, Function function);
};

/// Sends a message to the worker.
void post(const Json& message);
/// The device that the runtime was opened on.
const Device& runtime_device();
/// What the device can still hold, where a limit is known: WebGPU tells of none.
std::optional<uint64_t> memory_left();

}  // namespace weft::web
