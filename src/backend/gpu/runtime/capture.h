#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "backend/gpu/runtime/buffer_pool.h"
#include "core/backend.h"

namespace weft::gpu {

struct Context;

/// A step's commands, with its temporaries and the longer-lived tensors that it touches.
class Capture final : public Recording {
 public:
  explicit Capture(Context& context) : context_(context) {}
  ~Capture() override;

  const std::shared_ptr<IdleBuffers>& arena() const { return arena_; }
  void add(const Command& command) { commands_.push_back(command); }
  /// A replay calls `effect` once it has queued the commands that were added before it.
  void add_effect(std::function<void()> effect);
  void note_use(const Tensor& tensor, bool written);

  /// A replay would leave out a transfer, or freeze the host's values.
  void note_transfer(const char* kind) { transfer_ = kind; }
  /// Null if the step can be replayed.
  const char* transfer() const { return transfer_; }

  void replay() override;

 private:
  Context& context_;
  std::vector<Command> commands_;
  std::vector<std::pair<size_t, std::function<void()>>> effects_;  // after so many commands
  std::shared_ptr<IdleBuffers> arena_ = std::make_shared<IdleBuffers>();
  std::map<std::shared_ptr<Storage>, bool> outer_storage_written_;
  const char* transfer_ = nullptr;
};

}  // namespace weft::gpu
