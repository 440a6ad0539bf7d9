// The package inflates a gzipped file with DecompressionStream before the library sees it.
#include "io/gzip_reader.h"

#include <algorithm>

#include "core/fail.h"

namespace weft {

struct GzipReader::Inflater {};

GzipReader::GzipReader(const ByteSource& source) : source_(source) {
  if (source.size() >= 2 && source.read_string(0, 2) == "\x1f\x8b") {
    fail<UnsupportedError>(source.name(), "the file is still gzipped; unpack it first");
  }
}

GzipReader::~GzipReader() = default;

uint64_t GzipReader::most_bytes() const { return source_.size(); }

size_t GzipReader::read(std::span<std::byte> destination) {
  const size_t count = std::min<uint64_t>(destination.size(), source_.size() - offset_);
  source_.read(offset_, destination.first(count));
  offset_ += count;
  return count;
}

}  // namespace weft
