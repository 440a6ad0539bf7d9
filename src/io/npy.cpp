#include "weft/io/npy.h"

#include "core/fail.h"
#include "io/tensor_bytes.h"

namespace weft {

void save_npy(const std::filesystem::path& path, const Tensor& tensor) {
  DType dtype = tensor.dtype();
  const bool is_eight_bit_float = is_floating(dtype) && byte_size(dtype) == 1;
  if (dtype == DType::bf16 || is_eight_bit_float || is_quantized(dtype)) dtype = DType::f32;
  const char kind = is_floating(dtype)  ? 'f'
                    : is_signed(dtype)  ? 'i'
                    : is_integer(dtype) ? 'u'
                                        : 'b';
  std::string shape = to_string(tensor.shape());
  if (tensor.rank() == 1) shape.insert(shape.size() - 1, ",");  // a Python tuple
  std::string header = message("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': {}, }}",
                               byte_size(dtype) == 1 ? '|' : '<', kind, byte_size(dtype), shape);

  // Magic and version 1.0, a 16-bit length, and a header padded so the data starts on 64 bytes.
  constexpr std::string_view magic("\x93NUMPY\x01\x00", 8);
  header.append(63 - (magic.size() + 2 + header.size()) % 64, ' ').push_back('\n');
  const auto length = static_cast<uint16_t>(header.size());

  AtomicFile file(path);
  file.write(magic);
  file.write(std::as_bytes(std::span(&length, 1)));
  file.write(header);
  write_elements(file, tensor, dtype);
  file.commit();
}

}  // namespace weft
