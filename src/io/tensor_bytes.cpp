#include "io/tensor_bytes.h"

#include <bit>

#include "core/storage.h"
#include "core/view.h"

namespace weft {

static_assert(std::endian::native == std::endian::little);

Tensor read_elements(const ByteSource& source, uint64_t offset, const Shape& shape, DType dtype) {
  // A process has a limited number of mappings, and each takes whole pages.
  constexpr size_t smallest_mapping = size_t{64} << 10;
  const size_t bytes = byte_size(dtype, shape.numel());
  if (bytes >= smallest_mapping) {
    const auto memory = source.map(offset, bytes);
    if (memory && reinterpret_cast<uintptr_t>(memory.get()) % byte_size(dtype) == 0) {
      return borrow_host_memory(memory.get(), shape, dtype, memory);
    }
  }
  Tensor tensor = Tensor::empty(shape, dtype);
  if (bytes > 0) source.read(offset, {host_pointer(tensor), bytes});
  return tensor;
}

void write_elements(AtomicFile& file, const Tensor& tensor, DType dtype) {
  if (tensor.numel() == 0) return;
  const Tensor host = view::contiguous(view::to_device(tensor, Device::cpu()), dtype);
  file.write(std::span(host_pointer(host), byte_size(dtype, host.numel())));
}

}  // namespace weft
