// Memory for CPU tensors, and for the temporaries of kernels.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "core/storage.h"

namespace weft::cpu {

/// Uninitialised bytes that start on a cache line.
struct Allocation {
  struct Free {
    void operator()(std::byte* data) const;
  };
  std::unique_ptr<std::byte, Free> data;
  size_t bytes = 0;
};

/// Counts and caps tensors' memory. It keeps large blocks for reuse, because fresh pages cost more
/// to fault in than most ops take. Must outlive what it allocates.
class MemoryPool {
 public:
  std::shared_ptr<Storage> allocate(size_t bytes);

  DeviceCounters counters() const;
  void reset_peak();
  void set_cap(uint64_t bytes);
  void release_cached();

 private:
  class PooledStorage;

  Allocation take(size_t bytes);
  Allocation take_fresh(size_t bytes);
  void give_back(Allocation block, size_t used_bytes);
  void shrink_cache_to(uint64_t bytes);

  mutable std::mutex mutex_;
  std::vector<Allocation> cache_;  // oldest first
  uint64_t cached_bytes_ = 0;
  uint64_t peak_in_use_ = 0;
  uint64_t cap_ = 0;
  DeviceCounters counters_;
};

Allocation take_scratch(size_t bytes);
void return_scratch(Allocation block);

/// An uninitialised temporary array. Each thread reuses its own, which are still in its cache.
template <class T>
class Scratch {
 public:
  explicit Scratch(int64_t count) : block_(take_scratch(count * sizeof(T))) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { return_scratch(std::move(block_)); }

  T* data() const { return reinterpret_cast<T*>(block_.data.get()); }
  T& operator[](int64_t i) const { return data()[i]; }

 private:
  Allocation block_;
};

}  // namespace weft::cpu
