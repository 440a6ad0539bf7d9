#include "weft/tensor.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "core/backend.h"
#include "core/deferral.h"
#include "core/fail.h"
#include "core/view.h"

namespace weft {
namespace {

class BorrowedStorage final : public Storage {
 public:
  BorrowedStorage(std::byte* data, size_t bytes, std::shared_ptr<const void> owner)
      : Storage(bytes), data_(data), owner_(std::move(owner)) {}
  std::byte* host_data() const override {
    run_deferred();
    return data_;
  }

 private:
  std::byte* data_;
  std::shared_ptr<const void> owner_;
};

Tensor wrap(const Device& device, std::shared_ptr<Storage> storage, const Shape& shape,
            DType dtype) {
  return Tensor(std::make_shared<TensorImpl>(
      TensorImpl{device, std::move(storage), shape, view::contiguous_strides(shape), 0, dtype}));
}

template <class T>
Storage::IndexRange index_range(std::span<const std::byte> bytes) {
  using Limits = std::numeric_limits<int32_t>;
  Storage::IndexRange range{Limits::max(), Limits::min()};
  for (size_t at = 0; at < bytes.size(); at += sizeof(T)) {
    T wide = 0;
    std::memcpy(&wide, &bytes[at], sizeof wide);
    const auto value = static_cast<int32_t>(std::clamp<T>(wide, Limits::min(), Limits::max()));
    range = {std::min(range.lowest, value), std::max(range.highest, value)};
  }
  return range;
}

void check_byte_count(std::string_view where, const Shape& shape, DType dtype, size_t given) {
  const size_t needed = byte_size(dtype, shape.numel());
  if (given != needed) {
    fail<ShapeError>(where, "shape {} of {} takes {} bytes, not {}", shape, dtype, needed, given);
  }
}

}  // namespace

Tensor Tensor::empty(const Shape& shape, DType dtype, const Device& device) {
  if (is_quantized(dtype) && (shape.rank() == 0 || shape[-1] % block_size(dtype) != 0)) {
    fail<ShapeError>("tensor", "the rows of {} do not divide into {}'s blocks of {}", shape, dtype,
                     block_size(dtype));
  }
  return wrap(device, device.backend().allocate(byte_size(dtype, shape.numel())), shape, dtype);
}

Tensor Tensor::from_bytes(std::span<const std::byte> bytes, const Shape& shape, DType dtype,
                          const Device& device) {
  check_byte_count("tensor", shape, dtype, bytes.size());
  Tensor tensor = empty(shape, dtype, device);
  tensor.write_bytes(bytes);
  return tensor;
}

Tensor borrow_host_memory(std::byte* data, const Shape& shape, DType dtype,
                          std::shared_ptr<const void> owner) {
  const size_t bytes = byte_size(dtype, shape.numel());
  return wrap(Device::cpu(), std::make_shared<BorrowedStorage>(data, bytes, std::move(owner)),
              shape, dtype);
}

TensorImpl& Tensor::impl() const {
  if (!impl_) fail<ArgumentError>("tensor", "the tensor is undefined");
  return *impl_;
}

const Shape& Tensor::shape() const { return impl().shape; }
const Shape& Tensor::strides() const { return impl().strides; }
int64_t Tensor::offset() const { return impl().offset; }
DType Tensor::dtype() const { return impl().dtype; }
const Device& Tensor::device() const { return impl().device; }
int64_t Tensor::numel() const { return shape().numel(); }

bool Tensor::is_contiguous() const {
  const TensorImpl& self = impl();
  int64_t expected = 1;
  for (int axis = self.shape.rank() - 1; axis >= 0; --axis) {
    if (self.shape[axis] != 1 && self.strides[axis] != expected) return numel() == 0;
    expected *= self.shape[axis];
  }
  return true;
}

bool Tensor::shares_memory_with(const Tensor& other) const {
  return impl().storage == other.impl().storage;
}

void Tensor::write_bytes(std::span<const std::byte> bytes) const {
  check_byte_count("write", shape(), dtype(), bytes.size());
  if (bytes.empty()) return;
  if (is_quantized(dtype())) view::check_whole_rows("write", *this);
  if (is_contiguous()) {
    backend_of(*this).write(*this, bytes);
  } else {
    view::copy(from_bytes(bytes, shape(), dtype(), device()), *this);
  }
  Storage& storage = storage_of(*this);
  storage.mark_changed();
  if (device().is_cpu() || bytes.size() != storage.bytes()) return;
  if (dtype() == DType::i32) storage.uploaded_range = index_range<int32_t>(bytes);
  if (dtype() == DType::i64) storage.uploaded_range = index_range<int64_t>(bytes);
}

void Tensor::read_as(DType dtype, std::span<std::byte> destination) const {
  check_byte_count("read", shape(), dtype, destination.size());
  if (destination.empty()) return;
  view::copy(view::to_device(*this, Device::cpu()),
             borrow_host_memory(destination.data(), shape(), dtype, nullptr));
}

Readback::Readback(const Tensor& tensor) : host_(Tensor::empty(tensor.shape(), tensor.dtype())) {
  if (tensor.numel() > 0) pending_ = backend_of(tensor).start_read(view::contiguous(tensor));
}

bool Readback::ready() const { return !pending_ || pending_->ready(); }

Tensor Readback::result() {
  if (pending_) {
    pending_->finish({host_pointer(host_), storage_of(host_).bytes()});
    pending_.reset();
  }
  return host_;
}

std::string describe(const Tensor& tensor) {
  if (!tensor.defined()) return "an undefined tensor";
  return message("{} {} on {}", tensor.dtype(), tensor.shape(), tensor.device().info().id);
}

}  // namespace weft
