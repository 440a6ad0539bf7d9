// What the reader and the writer both know of GGUF. A file holds "GGUF", a version, two counts, the
// metadata, a record for each tensor, and then the tensors' bytes, each at an aligned offset.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weft/io/gguf.h"

namespace weft::gguf {

inline constexpr std::string_view magic = "GGUF";

// Each is several times what real files need.
inline constexpr uint64_t max_header_bytes = uint64_t{128} << 20;
inline constexpr uint64_t max_keys = 1 << 16;
inline constexpr uint64_t max_tensors = 1 << 16;
inline constexpr uint64_t max_array_items = 1 << 24;
inline constexpr uint64_t max_name_bytes = 1 << 12;
inline constexpr uint32_t max_alignment = 1 << 20;
inline constexpr int max_array_depth = 16;
inline constexpr int max_rank = 4;

/// An array starts with the type and the count of its items.
inline constexpr size_t array_head_bytes = sizeof(uint32_t) + sizeof(uint64_t);

struct TensorType {
  uint32_t id;
  std::string_view name;  ///< parse_dtype() knows it if Weft has the type
  int64_t block_size;
  uint64_t block_bytes;
};

/// Null if the format has no such type.
const TensorType* find_tensor_type(uint32_t id);
const TensorType* find_tensor_type(DType dtype);

/// 0 for a string or an array.
size_t fixed_size(GgufValue::Type type);

/// "general.alignment", checked.
uint32_t alignment_of(const GgufMetadata& metadata);

template <class T>
void append_number(std::string& bytes, T number) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof(T));
}

inline void append_string(std::string& bytes, std::string_view text) {
  append_number<uint64_t>(bytes, text.size());
  bytes += text;
}

struct Header {
  struct Entry {
    GgufTensor tensor;
    uint64_t offset;  ///< from the start of the file
  };

  int version = 0;
  GgufMetadata metadata;
  std::vector<Entry> entries;
};

/// Also checks that the tensors lie within the file, apart from each other.
Header read_header(const ByteSource& source);
/// All that comes before the tensors' bytes, without its padding.
std::string encode_header(const GgufMetadata& metadata, const std::vector<TensorInfo>& tensors,
                          int version, uint32_t alignment);

}  // namespace weft::gguf
