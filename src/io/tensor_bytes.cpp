#include "io/tensor_bytes.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/fail.h"
#include "core/rounding.h"
#include "core/storage.h"
#include "core/view.h"

namespace weft {

static_assert(std::endian::native == std::endian::little);

Tensor read_elements(const ByteSource& source, uint64_t offset, const Shape& shape, DType dtype) {
  // A process has a limited number of mappings, and each takes whole pages.
  constexpr size_t smallest_mapping = size_t{64} << 10;
  const size_t bytes = byte_size(dtype, shape.numel());
  if (bytes >= smallest_mapping && dtype != DType::boolean) {
    const auto memory = source.map(offset, bytes);
    const size_t alignment = is_quantized(dtype) ? std::gcd(byte_size(dtype), 4) : byte_size(dtype);
    if (memory && reinterpret_cast<uintptr_t>(memory.get()) % alignment == 0) {
      return borrow_host_memory(memory.get(), shape, dtype, memory);
    }
  }
  Tensor tensor = Tensor::empty(shape, dtype);
  if (bytes == 0) return tensor;
  const std::span elements(host_pointer(tensor), bytes);
  source.read(offset, elements);
  if (dtype == DType::boolean) {  // kernels count on 0 and 1
    for (std::byte& flag : elements) flag = static_cast<std::byte>(flag != std::byte{0});
  }
  return tensor;
}

Tensor read_row_range(const ByteSource& source, uint64_t offset, const TensorInfo& tensor,
                      int64_t first, int64_t count) {
  Shape shape = tensor.shape;
  const int64_t unit = shape.rank() == 1 ? block_size(tensor.dtype) : 1;
  if (shape.rank() == 0 || first < 0 || count < 0 || count > shape[0] - first ||
      first % unit != 0 || count % unit != 0) {
    fail<IndexError>(source.name(), "'{}' is {} {}, which lacks {} whole rows from {}", tensor.name,
                     tensor.dtype, shape, count, first);
  }
  shape[0] = first;
  offset += byte_size(tensor.dtype, shape.numel());
  shape[0] = count;
  return read_elements(source, offset, shape, tensor.dtype);
}

void write_elements(AtomicFile& file, const Tensor& tensor, DType dtype) {
  if (tensor.numel() == 0) return;
  const Tensor host = view::contiguous(view::to_device(tensor, Device::cpu()), dtype);
  file.write(std::span(host_pointer(host), byte_size(dtype, host.numel())));
}

std::vector<RowRange> row_pieces(const Shape& shape, int64_t group, int64_t piece_elements) {
  if (shape.numel() == 0) return {};
  // A GPU takes whole words, which 4 rows of any type fill.
  const int64_t step = round_up(ceil_div(piece_elements, shape.numel() / shape[0]), 4 * group);
  std::vector<RowRange> pieces;
  for (int64_t first = 0; first < shape[0]; first += step) {
    pieces.push_back({first, std::min(step, shape[0] - first)});
  }
  return pieces;
}

void write_rows(const Tensor& destination, int64_t first, const Tensor& rows) {
  const Tensor place = view::narrow(destination, 0, first, rows.size(0));
  if (!rows.device().is_cpu()) return view::copy(rows, place);
  const Tensor host = view::contiguous(rows, destination.dtype());
  place.write_bytes({host_pointer(host), byte_size(host.dtype(), host.numel())});
}

}  // namespace weft
