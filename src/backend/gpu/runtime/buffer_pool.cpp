#include "backend/gpu/runtime/buffer_pool.h"

#include <algorithm>
#include <optional>

#include "core/fail.h"

namespace weft::gpu {
namespace {

// Kernels read whole 16-byte vectors, and bindings start at multiples of 256.
constexpr uint64_t granule = 256;
constexpr uint64_t idle_allowance = 32 << 20;

/// The smallest idle buffer with a size from `bytes` to `at_most`.
std::optional<Buffer> take(IdleBuffers& idle, uint64_t bytes, uint64_t at_most) {
  const auto found = idle.lower_bound(bytes);
  if (found == idle.end() || found->first > at_most) return std::nullopt;
  return std::move(idle.extract(found).mapped());
}

}  // namespace

GpuStorage::~GpuStorage() { pool_.recycle(std::move(buffer_), arena_); }

BufferPool::BufferPool(const DriverDevice& driver, const Capabilities& capabilities, Queue& queue,
                       BindGroups& bind_groups, const BoundsChecks* checks,
                       std::recursive_mutex& mutex)
    : driver_(driver),
      queue_(queue),
      bind_groups_(bind_groups),
      checks_(checks),
      mutex_(mutex),
      max_buffer_bytes_(capabilities.limits().buffer_bytes) {}

std::shared_ptr<Storage> BufferPool::allocate(size_t bytes,
                                              const std::shared_ptr<IdleBuffers>& arena) {
  const uint64_t rounded = std::max<uint64_t>((bytes + granule - 1) / granule, 1) * granule;
  std::optional<Buffer> buffer;
  // Nothing else can use an arena's buffers, so a loose fit there costs little.
  if (arena) buffer = take(*arena, rounded, 2 * rounded);
  if (!buffer) buffer = take(idle_, rounded, rounded + rounded / 8);
  if (!buffer) buffer = create(rounded);
  in_use_ += buffer->bytes;
  peak_in_use_ = std::max(peak_in_use_, in_use_);
  return std::make_shared<GpuStorage>(bytes, std::move(*buffer), *this, arena);
}

Buffer BufferPool::create(uint64_t bytes) {
  if (bytes > max_buffer_bytes_) {
    fail<OutOfMemoryError>("gpu", "a tensor of {} is larger than this adapter's limit of {}",
                           format_bytes(bytes), format_bytes(max_buffer_bytes_));
  }
  // Idle buffers may add only a little to the most that was ever needed at once.
  const uint64_t needed = std::max(peak_in_use_, in_use_ + bytes);
  uint64_t ceiling = needed + needed / 8 + idle_allowance;
  if (max_memory_ != 0) ceiling = std::min(ceiling, max_memory_);
  trim_to(ceiling - std::min(ceiling, bytes));
  if (max_memory_ != 0 && reserved_ + bytes > max_memory_) {
    fail<OutOfMemoryError>("gpu", "out of memory: {} more would pass the cap of {}, with {} in use",
                           format_bytes(bytes), format_bytes(max_memory_), format_bytes(reserved_));
  }

  Buffer buffer{.bytes = bytes, .start = checks_ != nullptr ? BoundsChecks::guard_bytes : 0};
  for (bool retrying = false; buffer.resource.handle() == 0; retrying = true) {
    try {
      buffer.resource = driver_.create_buffer(WEFT_BUFFER_STORAGE, bytes + 2 * buffer.start);
    } catch (const OutOfMemoryError&) {
      if (retrying) {
        fail<OutOfMemoryError>("gpu",
                               "out of memory: the device has no room for {} more, with {} in use",
                               format_bytes(bytes), format_bytes(reserved_));
      }
      trim_to(0);
      queue_.synchronize();  // unfinished work holds on to freed buffers
    }
  }
  if (checks_ != nullptr) checks_->write_guards(buffer.resource.handle(), bytes + 2 * buffer.start);
  reserved_ += bytes;
  peak_reserved_ = std::max(peak_reserved_, reserved_);
  return buffer;
}

void BufferPool::recycle(Buffer buffer, const std::weak_ptr<IdleBuffers>& arena) {
  const std::lock_guard lock(mutex_);
  const uint64_t bytes = buffer.bytes;
  in_use_ -= bytes;
  const std::shared_ptr<IdleBuffers> home = arena.lock();
  (home ? *home : idle_).emplace(bytes, std::move(buffer));
}

void BufferPool::trim_to(uint64_t reserved_bytes) {
  if (reserved_ <= reserved_bytes || idle_.empty()) return;
  queue_.flush();
  bind_groups_.clear();
  while (reserved_ > reserved_bytes && !idle_.empty()) {
    auto victim = idle_.lower_bound(reserved_ - reserved_bytes);
    if (victim == idle_.end()) --victim;
    reserved_ -= victim->first;
    idle_.erase(victim);
  }
}

void BufferPool::reset_peak() {
  peak_in_use_ = in_use_;
  peak_reserved_ = reserved_;
}

void BufferPool::report(DeviceCounters& counters) const {
  counters.bytes_in_use = in_use_;
  counters.bytes_reserved = reserved_;
  counters.peak_bytes_reserved = peak_reserved_;
}

}  // namespace weft::gpu
