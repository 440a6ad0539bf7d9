// Parsing a header. Every count is checked against a limit and against the bytes that remain before
// anything is allocated for it.
#include <algorithm>
#include <cstring>

#include "core/fail.h"
#include "core/rounding.h"
#include "io/file_checks.h"
#include "io/gguf/format.h"

namespace weft::gguf {
namespace {

using Type = GgufValue::Type;

/// Walks a header, whose length no field gives, so it is read in growing blocks.
class Cursor {
 public:
  explicit Cursor(const ByteSource& source) : source_(source) {}

  uint64_t position() const { return position_; }
  std::string since(uint64_t start) const { return bytes_.substr(start, position_ - start); }

  /// Valid until the next call.
  std::string_view take(uint64_t count) {
    if (count > bytes_.size() - position_) fill(count);
    position_ += count;
    return {bytes_.data() + position_ - count, static_cast<size_t>(count)};
  }
  template <class T>
  T number() {
    T value;
    const std::string_view bytes = take(sizeof(T));
    std::memcpy(&value, bytes.data(), bytes.size());
    return value;
  }
  template <class T = uint64_t>
  T count(uint64_t limit, std::string_view things) {
    const T value = number<T>();
    if (value > limit) damaged(message("{} {} are past the limit of {}", value, things, limit));
    return value;
  }
  std::string name() { return std::string(take(count(max_name_bytes, "bytes in a name"))); }

  [[noreturn]] void damaged(std::string_view why) const {
    fail<FormatError>(source_.name(), "the header is damaged near byte {}: {}", position_, why);
  }

 private:
  void fill(uint64_t count) {
    if (count > max_header_bytes - position_) {
      damaged(message("it would pass the limit of {}", format_bytes(max_header_bytes)));
    }
    const uint64_t end = position_ + count;
    if (end > source_.size()) fail_truncated(source_, end);
    constexpr uint64_t block = 256 << 10;
    const size_t held = bytes_.size();
    bytes_.resize(std::min({end + block, source_.size(), max_header_bytes}));
    source_.read(held, std::as_writable_bytes(std::span(bytes_).subspan(held)));
  }

  const ByteSource& source_;
  std::string bytes_;
  uint64_t position_ = 0;
};

int read_version(Cursor& cursor, const ByteSource& source) {
  if (const std::string_view start = cursor.take(magic.size()); start != magic) {
    if (start == "lmgg" || start == "fmgg" || start == "tjgg") {
      fail<UnsupportedError>(source.name(),
                             "this is a GGML file, the format before GGUF; get the "
                             "model as GGUF");
    }
    fail<FormatError>(source.name(), "not a GGUF file: {}", guess_contents(start));
  }
  const auto version = cursor.number<uint32_t>();
  if (version != 0 && version << 8 == 0) {
    fail<UnsupportedError>(source.name(),
                           "the file is big-endian, and Weft reads little-endian "
                           "GGUF; gguf-convert-endian converts it");
  }
  if (version != 2 && version != 3) {
    fail<UnsupportedError>(source.name(),
                           "the file is GGUF version {}, and Weft reads versions 2 "
                           "and 3",
                           version);
  }
  return static_cast<int>(version);
}

Type read_type(Cursor& cursor) {
  const auto id = cursor.number<uint32_t>();
  if (id > static_cast<uint32_t>(Type::f64)) cursor.damaged(message("no value has type {}", id));
  return static_cast<Type>(id);
}

void skip_values(Cursor& cursor, Type type, uint64_t count, int depth) {
  if (type == Type::string) {
    for (uint64_t i = 0; i < count; ++i) cursor.take(cursor.number<uint64_t>());
  } else if (type != Type::array) {
    cursor.take(count * fixed_size(type));
  } else if (depth == max_array_depth) {
    cursor.damaged(message("arrays nest past the limit of {}", max_array_depth));
  } else {
    for (uint64_t i = 0; i < count; ++i) {
      const Type item_type = read_type(cursor);
      skip_values(cursor, item_type, cursor.count(max_array_items, "items in an array"), depth + 1);
    }
  }
}

void read_value(Cursor& cursor, GgufMetadata& metadata) {
  const std::string key = cursor.name();
  if (metadata.contains(key)) cursor.damaged(message("the key '{}' is repeated", key));
  const Type type = read_type(cursor);
  const uint64_t start = cursor.position();
  skip_values(cursor, type, 1, 0);
  metadata.set(key, GgufValue::from_encoded(type, cursor.since(start)));
}

Header::Entry read_entry(Cursor& cursor) {
  // Far above any real size, and low enough that sums of bytes and offsets cannot overflow.
  constexpr uint64_t max_size = uint64_t{1} << 56;
  GgufTensor tensor{.name = cursor.name()};
  const auto rank = cursor.count<uint32_t>(max_rank, "axes in a tensor");
  uint64_t room = max_size;
  for (uint32_t axis = 0; axis < rank; ++axis) {
    const auto size = cursor.number<uint64_t>();
    if (size > room) cursor.damaged(message("the tensor '{}' is too large", tensor.name));
    room /= std::max<uint64_t>(size, 1);
    tensor.shape.insert(0, static_cast<int64_t>(size));
  }
  const auto id = cursor.number<uint32_t>();
  if (const TensorType* type = find_tensor_type(id)) {
    if ((rank == 0 ? 1 : tensor.shape[-1]) % type->block_size != 0) {
      cursor.damaged(message("the rows of '{}', {}, do not divide into {}'s blocks of {}",
                             tensor.name, tensor.shape, type->name, type->block_size));
    }
    tensor.type = type->name;
    tensor.dtype = parse_dtype(type->name);
    tensor.bytes = tensor.shape.numel() / type->block_size * type->block_bytes;
  } else {
    tensor.type = message("type {}", id);
  }
  const auto offset = cursor.number<uint64_t>();
  if (offset > max_size) cursor.damaged(message("'{}' lies outside the file", tensor.name));
  return {std::move(tensor), offset};
}

void check_layout(const Header& header, const ByteSource& source, uint32_t alignment) {
  std::multimap<uint64_t, const GgufTensor*> by_offset;
  for (const auto& [tensor, offset] : header.entries) {
    if (offset % alignment != 0) {
      fail<FormatError>(source.name(), "the tensor '{}' is not aligned to {} bytes", tensor.name,
                        alignment);
    }
    if (tensor.bytes > 0) by_offset.emplace(offset, &tensor);
  }
  uint64_t end = 0;
  const GgufTensor* last = nullptr;
  for (const auto& [offset, tensor] : by_offset) {
    if (last != nullptr && offset < end) {
      fail<FormatError>(source.name(), "the tensor '{}' overlaps '{}'", tensor->name, last->name);
    }
    // In a file that was cut short, each tensor still follows the one before.
    if (last != nullptr && offset > source.size() && offset - end >= max_alignment) {
      fail<FormatError>(source.name(), "the tensor '{}' lies outside the file", tensor->name);
    }
    end = offset + tensor->bytes;
    last = tensor;
  }
  if (end > source.size()) fail_truncated(source, end);
}

}  // namespace

Header read_header(const ByteSource& source) {
  reject_lfs_pointer(source);
  Cursor cursor(source);
  Header header{.version = read_version(cursor, source), .metadata = GgufMetadata(source.name())};
  const uint64_t tensors = cursor.count(max_tensors, "tensors");
  const uint64_t keys = cursor.count(max_keys, "keys");
  for (uint64_t i = 0; i < keys; ++i) read_value(cursor, header.metadata);
  for (uint64_t i = 0; i < tensors; ++i) header.entries.push_back(read_entry(cursor));

  const uint32_t alignment = alignment_of(header.metadata);
  const uint64_t data_start = round_up(static_cast<int64_t>(cursor.position()), alignment);
  for (Header::Entry& entry : header.entries) entry.offset += data_start;
  check_layout(header, source, alignment);
  return header;
}

}  // namespace weft::gguf
