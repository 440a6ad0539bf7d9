// Every size and offset is written in its zip64 form, so that small archives take the same path.
#include <zlib.h>

#include <algorithm>
#include <new>

#include "io/numpy/zip.h"

namespace weft::zip {
namespace {

constexpr uint64_t zip64_version = 45;
constexpr uint64_t names_are_utf8 = 1 << 11;
constexpr uint64_t first_day_of_1980 = 33;  // a fixed date, so that equal tensors give equal files

struct Field {
  uint64_t value;
  int width;
};

std::string encoded(std::string_view signature, std::initializer_list<Field> fields) {
  std::string bytes(signature);
  for (const auto& [value, width] : fields) {
    for (int i = 0; i < width; ++i) bytes += static_cast<char>(value >> (8 * i));
  }
  return bytes;
}

/// What a member's two headers have in common.
std::string shared_fields(const Member& member, const std::string& extra) {
  return encoded("", {{zip64_version, 2},
                      {names_are_utf8, 2},
                      {member.method, 2},
                      {0, 2},
                      {first_day_of_1980, 2},
                      {member.crc, 4},
                      {see_zip64, 4},
                      {see_zip64, 4},
                      {member.name.size(), 2},
                      {extra.size(), 2}});
}

std::string deflated_bytes(std::initializer_list<std::string_view> pieces) {
  z_stream stream{};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) !=
      Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, deflateEnd);
  std::string packed;
  const auto feed = [&](std::string_view input, int flush) {
    constexpr uInt step = 1 << 16;
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input.data()));
    stream.avail_in = static_cast<uInt>(input.size());
    do {
      packed.resize(packed.size() + step);
      stream.next_out = reinterpret_cast<Bytef*>(packed.data() + packed.size() - step);
      stream.avail_out = step;
      deflate(&stream, flush);
      packed.resize(packed.size() - stream.avail_out);
    } while (stream.avail_out == 0);
  };
  constexpr size_t most_at_once = 1 << 30;
  for (const std::string_view piece : pieces) {
    for (size_t done = 0; done < piece.size(); done += most_at_once) {
      feed(piece.substr(done, most_at_once), Z_NO_FLUSH);
    }
  }
  feed("", Z_FINISH);
  return packed;
}

}  // namespace

void Writer::write(std::string_view bytes) {
  file_.write(bytes);
  written_ += bytes.size();
}

void Writer::add(std::string name, std::initializer_list<std::string_view> pieces,
                 uint64_t method) {
  Member member{.name = std::move(name), .method = method, .offset = written_};
  for (const std::string_view piece : pieces) {
    if (piece.empty()) continue;  // zlib would restart at a null pointer
    member.crc = crc32_z(member.crc, reinterpret_cast<const Bytef*>(piece.data()), piece.size());
    member.size += piece.size();
  }
  const std::string packed = method == deflated ? deflated_bytes(pieces) : "";
  member.packed_size = method == deflated ? packed.size() : member.size;
  const std::string extra =
      encoded("", {{zip64_tag, 2}, {16, 2}, {member.size, 8}, {member.packed_size, 8}});
  write(std::string(local_signature) + shared_fields(member, extra) + member.name + extra);
  if (method == deflated) {
    write(packed);
  } else {
    for (const std::string_view piece : pieces) write(piece);
  }
  members_.push_back(std::move(member));
}

void Writer::finish() {
  std::string directory;
  for (const Member& member : members_) {
    const std::string extra = encoded(
        "",
        {{zip64_tag, 2}, {24, 2}, {member.size, 8}, {member.packed_size, 8}, {member.offset, 8}});
    directory += encoded(central_signature, {{zip64_version, 2}});
    directory += shared_fields(member, extra);
    directory += encoded("", {{0, 2}, {0, 8}, {see_zip64, 4}});  // no comment, disk or attributes
    directory += member.name;
    directory += extra;
  }
  const uint64_t count = members_.size();
  const uint64_t start = written_;
  write(directory);
  if (count > 0) {  // NumPy knows an empty archive by its first four bytes
    const uint64_t end64 = written_;
    write(encoded(end64_signature, {{44, 8},
                                    {zip64_version, 2},
                                    {zip64_version, 2},
                                    {0, 8},
                                    {count, 8},
                                    {count, 8},
                                    {directory.size(), 8},
                                    {start, 8}}));
    write(encoded(locator_signature, {{0, 4}, {end64, 8}, {1, 4}}));
  }
  const Field short_count = {std::min<uint64_t>(count, 0xFFFF), 2};
  write(encoded(end_signature, {{0, 4},
                                short_count,
                                short_count,
                                {std::min<uint64_t>(directory.size(), see_zip64), 4},
                                {std::min(start, see_zip64), 4},
                                {0, 2}}));
  file_.commit();
}

}  // namespace weft::zip
