#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "backend/gpu/runtime/bind_groups.h"
#include "backend/gpu/runtime/bounds_checks.h"
#include "backend/gpu/runtime/queue.h"
#include "core/storage.h"

namespace weft::gpu {

struct Buffer {
  Resource resource;
  uint64_t bytes = 0;
  uint64_t start = 0;  ///< of those bytes: there may be a guard of this size on each side
};

/// Buffers that no tensor uses, by size.
using IdleBuffers = std::multimap<uint64_t, Buffer>;

class BufferPool;

class GpuStorage final : public Storage {
 public:
  GpuStorage(size_t bytes, Buffer buffer, BufferPool& pool, std::weak_ptr<IdleBuffers> arena)
      : Storage(bytes), buffer_(std::move(buffer)), pool_(pool), arena_(std::move(arena)) {}
  ~GpuStorage() override;

  const Buffer& buffer() const { return buffer_; }
  bool is_from(const std::shared_ptr<IdleBuffers>& arena) const { return arena_.lock() == arena; }

 private:
  Buffer buffer_;
  BufferPool& pool_;
  std::weak_ptr<IdleBuffers> arena_;
};

inline GpuStorage& gpu_storage(const Tensor& tensor) {
  return static_cast<GpuStorage&>(storage_of(tensor));
}

/// Hands out buffers and keeps freed ones for reuse. Commands run in order, so a buffer can be
/// reused at once, even while earlier commands that use it are pending.
class BufferPool {
 public:
  BufferPool(const DriverDevice& driver, const Capabilities& capabilities, Queue& queue,
             BindGroups& bind_groups, const BoundsChecks* checks, std::recursive_mutex& mutex);

  /// A buffer that is taken for a capture's `arena` returns there, and so stays the capture's own.
  std::shared_ptr<Storage> allocate(size_t bytes, const std::shared_ptr<IdleBuffers>& arena);
  /// Takes back the buffers of a capture that has ended.
  void adopt(IdleBuffers& arena) { idle_.merge(arena); }

  /// Frees idle buffers until `reserved_bytes` are left, or none is.
  void trim_to(uint64_t reserved_bytes);
  void set_max_memory(uint64_t bytes) { max_memory_ = bytes; }
  void reset_peak();
  /// Fills the memory fields.
  void report(DeviceCounters& counters) const;

 private:
  friend class GpuStorage;

  Buffer create(uint64_t bytes);
  void recycle(Buffer buffer, const std::weak_ptr<IdleBuffers>& arena);

  const DriverDevice& driver_;
  Queue& queue_;
  BindGroups& bind_groups_;
  const BoundsChecks* checks_;
  std::recursive_mutex& mutex_;
  uint64_t max_buffer_bytes_;
  uint64_t max_memory_ = 0;

  IdleBuffers idle_;
  uint64_t in_use_ = 0;
  uint64_t reserved_ = 0;
  uint64_t peak_in_use_ = 0;
  uint64_t peak_reserved_ = 0;
};

}  // namespace weft::gpu
