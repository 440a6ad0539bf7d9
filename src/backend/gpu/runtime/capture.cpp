#include "backend/gpu/runtime/capture.h"

#include "backend/gpu/runtime/context.h"
#include "core/deferral.h"

namespace weft::gpu {

Capture::~Capture() {
  const std::lock_guard lock(context_.mutex);
  commands_.clear();
  context_.pool.adopt(*arena_);
  arena_.reset();
}

void Capture::add_effect(std::function<void()> effect) {
  effects_.emplace_back(commands_.size(), std::move(effect));
}

void Capture::note_use(const Tensor& tensor, bool written) {
  if (!gpu_storage(tensor).is_from(arena_))
    outer_storage_written_[tensor.impl().storage] |= written;
}

void Capture::replay() {
  run_deferred();
  const std::lock_guard lock(context_.mutex);
  size_t next = 0;
  const auto queue_until = [&](size_t end) {
    while (next < end) context_.queue.push(commands_[next++]);
  };
  for (const auto& [position, effect] : effects_) {
    queue_until(position);
    effect();
  }
  queue_until(commands_.size());
  for (const auto& [storage, written] : outer_storage_written_) {
    if (written) storage->mark_changed();
  }
}

}  // namespace weft::gpu
