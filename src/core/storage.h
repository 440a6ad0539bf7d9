#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "weft/tensor.h"

namespace weft {

/// A block of a device's memory, shared by all the views of it.
class Storage {
 public:
  struct IndexRange {
    int32_t lowest, highest;
  };

  explicit Storage(size_t bytes) : bytes_(bytes) {}
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  virtual ~Storage() = default;

  size_t bytes() const { return bytes_; }
  /// Null unless the host can address the memory.
  virtual std::byte* host_data() const { return nullptr; }

  /// Counts changes in place, so that autograd can tell when a saved tensor is stale.
  uint64_t version() const { return version_; }
  void mark_changed() {
    ++version_;
    uploaded_range.reset();
  }

  /// Bounds of the i32 values that the host last wrote over the whole block. They let ops check
  /// indices on a GPU without waiting for it.
  std::optional<IndexRange> uploaded_range;

 private:
  size_t bytes_;
  uint64_t version_ = 0;
};

/// Defined by autograd; the core only carries it.
struct GradSlot;

struct TensorImpl {
  Device device;  // first, so that it outlives the storage
  std::shared_ptr<Storage> storage;
  Shape shape;
  Shape strides;
  int64_t offset = 0;
  DType dtype = DType::f32;
  std::shared_ptr<GradSlot> grad_slot;
};

inline Storage& storage_of(const Tensor& tensor) { return *tensor.impl().storage; }

/// The first element of a CPU tensor.
template <class T = std::byte>
T* host_pointer(const Tensor& tensor) {
  const TensorImpl& impl = tensor.impl();
  return reinterpret_cast<T*>(impl.storage->host_data() + byte_size(impl.dtype, impl.offset));
}

/// A contiguous CPU tensor over memory that `owner` keeps alive, such as a mapped file.
Tensor borrow_host_memory(std::byte* data, const Shape& shape, DType dtype,
                          std::shared_ptr<const void> owner);

}  // namespace weft
