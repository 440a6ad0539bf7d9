#include <zlib.h>

#include <algorithm>
#include <functional>
#include <new>
#include <utility>

#include "core/fail.h"
#include "io/numpy/zip.h"

namespace weft::zip {
namespace {

constexpr uint64_t local_header_bytes = 30;
constexpr uint64_t central_header_bytes = 46;
constexpr uint64_t end_bytes = 22;
constexpr uint64_t end64_bytes = 56;
constexpr uint64_t locator_bytes = 20;
constexpr uint64_t longest_comment = 0xFFFF;
constexpr uint64_t most_directory_bytes = 256 << 20;
constexpr uint64_t best_ratio = 1032;  // of deflate

[[noreturn]] void fail_damaged(std::string_view where, std::string_view cause) {
  fail<FormatError>(where, "the zip archive is damaged: {}", cause);
}

/// Little-endian fields, in order.
class FieldReader {
 public:
  FieldReader(std::string_view where, std::string_view bytes) : where_(where), rest_(bytes) {}

  size_t remaining() const { return rest_.size(); }

  std::string_view bytes(uint64_t count) {
    if (count > rest_.size()) fail_damaged(where_, "a record is cut short");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  uint64_t number(size_t width) {
    const std::string_view digits = bytes(width);
    uint64_t value = 0;
    for (size_t i = width; i-- > 0;) value = value << 8 | static_cast<uint8_t>(digits[i]);
    return value;
  }

  FieldReader part(uint64_t count) { return {where_, bytes(count)}; }

  void expect(std::string_view signature) {
    if (bytes(4) != signature) fail_damaged(where_, "a record is not where it should be");
  }

 private:
  std::string_view where_;
  std::string_view rest_;
};

struct DirectoryPlace {
  uint64_t members, bytes, offset;
};

DirectoryPlace find_directory(const ByteSource& source) {
  const uint64_t tail_bytes = std::min(source.size(), locator_bytes + end_bytes + longest_comment);
  const std::string tail_copy = source.read_string(source.size() - tail_bytes, tail_bytes);
  const std::string_view tail = tail_copy;
  const size_t at = tail.size() < end_bytes ? std::string_view::npos
                                            : tail.rfind(end_signature, tail.size() - end_bytes);
  if (at == std::string_view::npos) {
    fail<FormatError>(source.name(), "it is not a zip archive, or its end is missing");
  }
  if (at < locator_bytes || !tail.substr(at - locator_bytes).starts_with(locator_signature)) {
    FieldReader end(source.name(), tail.substr(at + 10));
    return {end.number(2), end.number(4), end.number(4)};
  }
  const uint64_t offset = FieldReader(source.name(), tail.substr(at - locator_bytes + 8)).number(8);
  const std::string record = source.read_string(offset, end64_bytes);
  FieldReader end(source.name(), record);
  end.expect(end64_signature);
  end.bytes(28);
  return {end.number(8), end.number(8), end.number(8)};
}

Member read_entry(FieldReader& directory) {
  Member member;
  directory.expect(central_signature);
  directory.bytes(4);  // versions
  member.encrypted = (directory.number(2) & 1) != 0;
  member.method = directory.number(2);
  directory.bytes(4);  // time and date
  member.crc = directory.number(4);
  member.packed_size = directory.number(4);
  member.size = directory.number(4);
  const uint64_t name_bytes = directory.number(2);
  const uint64_t extra_bytes = directory.number(2);
  const uint64_t comment_bytes = directory.number(2);
  directory.bytes(8);  // disk and attributes
  member.offset = directory.number(4);
  member.name = directory.bytes(name_bytes);
  for (FieldReader extras = directory.part(extra_bytes); extras.remaining() >= 4;) {
    const uint64_t tag = extras.number(2);
    FieldReader extra = extras.part(extras.number(2));
    for (uint64_t* field : {&member.size, &member.packed_size, &member.offset}) {
      if (tag == zip64_tag && *field == see_zip64) *field = extra.number(8);
    }
  }
  directory.bytes(comment_bytes);
  return member;
}

}  // namespace

std::vector<Member> read_directory(const ByteSource& source) {
  const DirectoryPlace place = find_directory(source);
  if (place.offset > source.size() || place.bytes > source.size() - place.offset ||
      place.members > place.bytes / central_header_bytes) {
    fail_damaged(source.name(), "its directory does not fit the file");
  }
  if (place.members > most_members || place.bytes > most_directory_bytes) {
    fail<FormatError>(source.name(), "its directory has {} members in {}; the limits are {} and {}",
                      place.members, format_bytes(place.bytes), most_members,
                      format_bytes(most_directory_bytes));
  }
  const std::string bytes = source.read_string(place.offset, place.bytes);
  FieldReader directory(source.name(), bytes);
  std::vector<Member> members;
  while (directory.remaining() > 0 && members.size() < most_members) {
    members.push_back(read_entry(directory));
  }
  if (members.size() != place.members) fail_damaged(source.name(), "its members are miscounted");

  // Members that shared their bytes could unpack to any multiple of the file's size.
  std::vector<Member*> from_last;
  from_last.reserve(members.size());
  for (Member& member : members) from_last.push_back(&member);
  std::ranges::sort(from_last, std::greater(), &Member::offset);
  uint64_t limit = place.offset;
  for (Member* member : from_last) {
    if (member->offset >= limit || member->packed_size >= limit - member->offset) {
      fail_damaged(source.name(), "its members overlap");
    }
    member->limit = std::exchange(limit, member->offset);
  }
  return members;
}

MemberReader::MemberReader(const ByteSource& source, const Member& member, std::string where)
    : source_(source), member_(member), where_(std::move(where)) {
  if (member.encrypted) fail<UnsupportedError>(where_, "it is encrypted");
  if (member.method != stored && member.method != deflated) {
    fail<UnsupportedError>(where_, "its compression method is {}, not stored or deflate",
                           member.method);
  }
  if (member.method == stored ? member.size != member.packed_size
                              : member.size / best_ratio > member.packed_size) {
    fail_damaged(where_, message("{} bytes cannot unpack to {}", member.packed_size, member.size));
  }
  const std::string header = source.read_string(member.offset, local_header_bytes);
  FieldReader fields(where_, header);
  fields.expect(local_signature);
  fields.bytes(22);  // what the directory has too
  position_ = member.offset + local_header_bytes + fields.number(2);
  position_ += fields.number(2);
  end_ = position_ + member.packed_size;
  if (end_ > member.limit) fail_damaged(where_, "its members overlap");
  if (member.method == stored) return;
  input_.resize(std::min<uint64_t>(member.packed_size, 1 << 18));
  stream_ = std::make_unique<z_stream>();
  if (inflateInit2(stream_.get(), -MAX_WBITS) != Z_OK) throw std::bad_alloc();
}

MemberReader::~MemberReader() {
  if (stream_) inflateEnd(stream_.get());
}

void MemberReader::inflate_into(std::span<std::byte> destination) {
  z_stream& stream = *stream_;
  stream.next_out = reinterpret_cast<Bytef*>(destination.data());
  stream.avail_out = static_cast<uInt>(destination.size());
  while (stream.avail_out > 0) {
    if (stream.avail_in == 0 && position_ < end_) {
      stream.avail_in = static_cast<uInt>(std::min<uint64_t>(input_.size(), end_ - position_));
      stream.next_in = reinterpret_cast<Bytef*>(input_.data());
      source_.read(position_, std::span(input_).first(stream.avail_in));
      position_ += stream.avail_in;
    }
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && (status != Z_STREAM_END || stream.avail_out > 0)) {
      fail_damaged(where_, stream.msg != nullptr ? stream.msg : "the compressed data is cut short");
    }
  }
}

void MemberReader::read(std::span<std::byte> destination) {
  constexpr size_t piece_bytes = 1 << 20;  // still in a cache when the CRC reads it
  for (size_t done = 0; done < destination.size(); done += piece_bytes) {
    const auto piece = destination.subspan(done, std::min(piece_bytes, destination.size() - done));
    if (stream_) {
      inflate_into(piece);
    } else {
      source_.read(position_ + delivered_, piece);
    }
    delivered_ += piece.size();
    crc_ = crc32_z(crc_, reinterpret_cast<const Bytef*>(piece.data()), piece.size());
  }
  if (delivered_ == member_.size && crc_ != member_.crc)
    fail_damaged(where_, "its CRC does not match");
}

}  // namespace weft::zip
