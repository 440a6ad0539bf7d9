#include "io/gzip_reader.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <new>

#include "core/fail.h"

namespace weft {

struct GzipReader::Inflater {
  Inflater() {
    constexpr int gzip_only = 16;
    if (inflateInit2(&stream, MAX_WBITS + gzip_only) != Z_OK) throw std::bad_alloc();
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream); }

  z_stream stream{};
  std::array<std::byte, 1 << 16> input{};
  bool member_ended = false;  // a file may hold several members, end to end
};

GzipReader::GzipReader(const ByteSource& source) : source_(source) {
  if (source.size() >= 2 && source.read_string(0, 2) == "\x1f\x8b") {
    inflater_ = std::make_unique<Inflater>();
  }
}

GzipReader::~GzipReader() = default;

uint64_t GzipReader::most_bytes() const {
  constexpr uint64_t best_deflate_ratio = 1032;
  return source_.size() * (inflater_ ? best_deflate_ratio : 1);
}

size_t GzipReader::read_stored(std::span<std::byte> destination) {
  const size_t count = std::min<uint64_t>(destination.size(), source_.size() - offset_);
  source_.read(offset_, destination.first(count));
  offset_ += count;
  return count;
}

size_t GzipReader::inflate_some(std::span<std::byte> destination) {
  z_stream& stream = inflater_->stream;
  if (stream.avail_in == 0) {
    stream.avail_in = static_cast<uInt>(read_stored(inflater_->input));
    stream.next_in = reinterpret_cast<Bytef*>(inflater_->input.data());
  }
  if (inflater_->member_ended) inflateReset(&stream);
  const auto room = static_cast<uInt>(std::min<size_t>(destination.size(), 1 << 30));
  stream.avail_out = room;
  stream.next_out = reinterpret_cast<Bytef*>(destination.data());
  const int status = inflate(&stream, Z_NO_FLUSH);
  if (status == Z_BUF_ERROR) {
    fail<FormatError>(source_.name(), "the gzip data is cut short; download the file again");
  }
  if (status != Z_OK && status != Z_STREAM_END) {
    fail<FormatError>(source_.name(), "the gzip data is damaged ({}); download the file again",
                      stream.msg != nullptr ? stream.msg : zError(status));
  }
  inflater_->member_ended = status == Z_STREAM_END;
  return room - stream.avail_out;
}

size_t GzipReader::read(std::span<std::byte> destination) {
  if (!inflater_) return read_stored(destination);
  const auto is_at_end = [&] {
    return inflater_->member_ended && inflater_->stream.avail_in == 0 && offset_ == source_.size();
  };
  size_t filled = 0;
  while (filled < destination.size() && !is_at_end()) {
    filled += inflate_some(destination.subspan(filled));
  }
  return filled;
}

}  // namespace weft
