// An idx file is two zero bytes, a type, a rank, 32-bit sizes and the elements, all big-endian.
#include "weft/io/idx.h"

#include <algorithm>
#include <array>
#include <bit>

#include "core/fail.h"
#include "core/storage.h"
#include "io/file_checks.h"
#include "io/gzip_reader.h"

namespace weft {
namespace {

struct Header {
  DType dtype;
  Shape shape;
};

uint32_t read_word(GzipReader& reader, const std::string& name) {
  std::array<std::byte, 4> bytes{};
  if (reader.read(bytes) != bytes.size()) {
    fail<FormatError>(name, "the file ends inside its idx header");
  }
  uint32_t word = 0;
  for (const std::byte byte : bytes) word = word << 8 | std::to_integer<uint32_t>(byte);
  return word;
}

Header read_header(GzipReader& reader, const std::string& name) {
  constexpr std::array<std::pair<uint32_t, DType>, 6> types = {{{0x08, DType::u8},
                                                                {0x09, DType::i8},
                                                                {0x0B, DType::i16},
                                                                {0x0C, DType::i32},
                                                                {0x0D, DType::f32},
                                                                {0x0E, DType::f64}}};
  const uint32_t magic = read_word(reader, name);
  const auto type = std::ranges::find(types, magic >> 8, &std::pair<uint32_t, DType>::first);
  if (type == types.end()) {
    fail<FormatError>(name, "this is not an idx file: it begins with 0x{:08x}", magic);
  }
  const int rank = static_cast<int>(magic & 0xFF);
  if (rank > Shape::max_rank) {
    fail<FormatError>(name, "it has {} axes, and the limit is {}", rank, Shape::max_rank);
  }
  Header header{type->second};
  for (int axis = 0; axis < rank; ++axis) header.shape.push_back(read_word(reader, name));
  return header;
}

void check_size(const Header& header, uint64_t limit, const std::string& name) {
  // A double cannot overflow here, and empty axes count as 1 so that strides cannot either.
  auto bytes = static_cast<double>(byte_size(header.dtype));
  for (const int64_t size : header.shape) bytes *= static_cast<double>(std::max<int64_t>(size, 1));
  limit = std::min(limit, uint64_t{1} << 52);
  if (bytes > static_cast<double>(limit)) {
    fail<FormatError>(name, "its array, {} {}, is over the limit of {}", header.dtype, header.shape,
                      format_bytes(limit));
  }
}

[[noreturn]] void fail_cut_short(const Header& header, const std::string& name) {
  fail<FormatError>(name, "the file is too short for its array, {} {}; download it again",
                    header.dtype, header.shape);
}

}  // namespace

Tensor read_idx(const ByteSource& source, const IdxOptions& options) {
  const std::string& name = source.name();
  reject_lfs_pointer(source);
  GzipReader reader(source);
  const Header header = read_header(reader, name);
  check_size(header, options.max_bytes, name);
  const size_t size = byte_size(header.dtype, header.shape.numel());
  if (size > reader.most_bytes()) fail_cut_short(header, name);

  Tensor array = Tensor::empty(header.shape, header.dtype);
  const std::span<std::byte> bytes(host_pointer(array), size);
  if (reader.read(bytes) != size) fail_cut_short(header, name);
  // Reading on to the end also makes gzip compare its checksum.
  if (std::array<std::byte, 1> extra{}; reader.read(extra) != 0) {
    fail<FormatError>(name, "there are bytes after its array, {} {}", header.dtype, header.shape);
  }
  const size_t width = byte_size(header.dtype);
  if (width > 1 && std::endian::native == std::endian::little) {
    for (size_t at = 0; at < size; at += width) std::ranges::reverse(bytes.subspan(at, width));
  }
  return array;
}

Tensor read_idx(const std::filesystem::path& path, const IdxOptions& options) {
  return read_idx(*ByteSource::from_file(path), options);
}

}  // namespace weft
