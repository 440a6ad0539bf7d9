#include "backend/cpu/memory.h"

#include <algorithm>
#include <array>
#include <new>

#include "backend/cpu/platform.h"
#include "core/deferral.h"
#include "core/fail.h"

namespace weft::cpu {
namespace {

constexpr std::align_val_t alignment{64};
constexpr size_t smallest_cached = size_t{32} << 10;  // malloc reuses smaller blocks well
constexpr size_t most_cached_blocks = 1024;
constexpr size_t smallest_on_huge_pages = size_t{4} << 20;
constexpr size_t largest_kept_scratch = size_t{8} << 20;

// Holds null if the system refuses.
Allocation try_allocate(size_t bytes) {
  auto* const data = static_cast<std::byte*>(operator new(bytes, alignment, std::nothrow));
  if (data != nullptr && bytes >= smallest_on_huge_pages) prefer_huge_pages(data, bytes);
  return {std::unique_ptr<std::byte, Allocation::Free>(data), bytes};
}

Allocation allocate_or_throw(size_t bytes) {
  Allocation block = try_allocate(bytes);
  if (!block.data)
    fail<OutOfMemoryError>("cpu", "the system cannot supply {}", format_bytes(bytes));
  return block;
}

// Destructors of statics can run kernels after the main thread's stack is gone.
thread_local bool scratch_stack_gone = false;

thread_local struct ScratchStack {
  ~ScratchStack() { scratch_stack_gone = true; }
  std::array<Allocation, 24> blocks;
  size_t count = 0;
} scratch_stack;

}  // namespace

void Allocation::Free::operator()(std::byte* data) const { operator delete(data, alignment); }

class MemoryPool::PooledStorage final : public Storage {
 public:
  PooledStorage(MemoryPool& pool, size_t bytes)
      : Storage(bytes), pool_(pool), block_(pool.take(bytes)) {}
  ~PooledStorage() override { pool_.give_back(std::move(block_), bytes()); }

  std::byte* host_data() const override {
    run_deferred();
    return block_.data.get();
  }

 private:
  MemoryPool& pool_;
  Allocation block_;
};

std::shared_ptr<Storage> MemoryPool::allocate(size_t bytes) {
  return std::make_shared<PooledStorage>(*this, bytes);
}

Allocation MemoryPool::take(size_t bytes) {
  const std::lock_guard lock(mutex_);
  // The closest fit that wastes a quarter at most; of equals, the one freed last.
  auto best = cache_.end();
  if (bytes >= smallest_cached) {
    size_t limit = bytes + bytes / 4;
    for (auto block = cache_.begin(); block != cache_.end(); ++block) {
      if (block->bytes < bytes || block->bytes > limit) continue;
      best = block;
      limit = block->bytes;
    }
  }
  Allocation block;
  if (best == cache_.end()) {
    block = take_fresh(bytes);
  } else {
    block = std::move(*best);
    cache_.erase(best);
    cached_bytes_ -= block.bytes;
  }
  counters_.bytes_in_use += bytes;
  peak_in_use_ = std::max(peak_in_use_, counters_.bytes_in_use);
  return block;
}

Allocation MemoryPool::take_fresh(size_t bytes) {
  const uint64_t needed = counters_.bytes_reserved - cached_bytes_ + bytes;
  if (cap_ != 0 && needed > cap_) {
    fail<OutOfMemoryError>("cpu", "{} more would pass the memory cap of {}, with {} in use",
                           format_bytes(bytes), format_bytes(cap_), format_bytes(needed - bytes));
  }
  // Shapes that keep changing must not pile up blocks that nothing fits.
  uint64_t allowed = std::max(needed, peak_in_use_) * 3 / 2;
  if (cap_ != 0) allowed = std::min(allowed, cap_);
  shrink_cache_to(allowed - needed);

  Allocation block = try_allocate(bytes);
  if (!block.data) {
    shrink_cache_to(0);
    block = allocate_or_throw(bytes);
  }
  counters_.bytes_reserved += bytes;
  counters_.peak_bytes_reserved = std::max(counters_.peak_bytes_reserved, counters_.bytes_reserved);
  return block;
}

void MemoryPool::give_back(Allocation block, size_t used_bytes) {
  const std::lock_guard lock(mutex_);
  counters_.bytes_in_use -= used_bytes;
  if (block.bytes < smallest_cached) {
    counters_.bytes_reserved -= block.bytes;
    return;
  }
  if (cache_.size() == most_cached_blocks) shrink_cache_to(cached_bytes_ - 1);
  cached_bytes_ += block.bytes;
  cache_.push_back(std::move(block));
}

void MemoryPool::shrink_cache_to(uint64_t bytes) {
  auto kept = cache_.begin();
  for (; cached_bytes_ > bytes; ++kept) {
    cached_bytes_ -= kept->bytes;
    counters_.bytes_reserved -= kept->bytes;
  }
  cache_.erase(cache_.begin(), kept);
}

DeviceCounters MemoryPool::counters() const {
  const std::lock_guard lock(mutex_);
  return counters_;
}

void MemoryPool::reset_peak() {
  const std::lock_guard lock(mutex_);
  counters_.peak_bytes_reserved = counters_.bytes_reserved;
}

void MemoryPool::set_cap(uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  cap_ = bytes;
  if (cap_ != 0 && counters_.bytes_reserved > cap_) shrink_cache_to(0);
}

void MemoryPool::release_cached() {
  const std::lock_guard lock(mutex_);
  shrink_cache_to(0);
  peak_in_use_ = counters_.bytes_in_use;
}

Allocation take_scratch(size_t bytes) {
  if (!scratch_stack_gone && scratch_stack.count > 0) {
    Allocation block = std::move(scratch_stack.blocks[--scratch_stack.count]);
    if (block.bytes >= bytes) return block;
  }
  return allocate_or_throw(bytes);
}

void return_scratch(Allocation block) {
  if (scratch_stack_gone || block.bytes > largest_kept_scratch) return;
  ScratchStack& stack = scratch_stack;
  if (stack.count < stack.blocks.size()) stack.blocks[stack.count++] = std::move(block);
}

}  // namespace weft::cpu
