#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "weft/io/byte_source.h"

namespace weft {

/// Reads a source from start to end, and inflates it if it is gzipped.
class GzipReader {
 public:
  explicit GzipReader(const ByteSource& source);
  ~GzipReader();

  /// A bound on the bytes that all reads together can give.
  uint64_t most_bytes() const;
  /// Returns how much it filled, which is less than all only at the end. Throws FormatError if the
  /// gzip data is damaged or cut short.
  size_t read(std::span<std::byte> destination);

 private:
  struct Inflater;

  size_t read_stored(std::span<std::byte> destination);
  size_t inflate_some(std::span<std::byte> destination);

  const ByteSource& source_;
  uint64_t offset_ = 0;
  std::unique_ptr<Inflater> inflater_;  // null for a plain file
};

}  // namespace weft
