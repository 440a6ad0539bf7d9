// As much of the zip format as .npz files use: stored and deflated members, and zip64.
#pragma once

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "io/atomic_file.h"
#include "weft/io/byte_source.h"

struct z_stream_s;

namespace weft::zip {

inline constexpr std::string_view local_signature = "PK\3\4";
inline constexpr std::string_view central_signature = "PK\1\2";
inline constexpr std::string_view end_signature = "PK\5\6";
inline constexpr std::string_view end64_signature = "PK\6\6";
inline constexpr std::string_view locator_signature = "PK\6\7";
inline constexpr uint64_t stored = 0;
inline constexpr uint64_t deflated = 8;
/// A field of 32 bits with this value has its real one in the extra field `zip64_tag`.
inline constexpr uint64_t see_zip64 = 0xFFFFFFFF;
inline constexpr uint64_t zip64_tag = 1;
inline constexpr uint64_t most_members = 1 << 20;

struct Member {
  std::string name;
  uint64_t method = stored;
  bool encrypted = false;
  uint64_t crc = 0;
  uint64_t packed_size = 0;
  uint64_t size = 0;
  uint64_t offset = 0;  // of its local header
  uint64_t limit = 0;   // where the next member starts, or the directory
};

/// Throws FormatError unless the directory is whole, and its members lie apart.
std::vector<Member> read_directory(const ByteSource& source);

/// A member's bytes, in order.
class MemberReader {
 public:
  /// `where` stands for the member in errors.
  MemberReader(const ByteSource& source, const Member& member, std::string where);
  MemberReader(const MemberReader&) = delete;
  MemberReader& operator=(const MemberReader&) = delete;
  ~MemberReader();

  /// Checks the CRC along with the last byte. Callers keep within the member's size.
  void read(std::span<std::byte> destination);

 private:
  void inflate_into(std::span<std::byte> destination);

  const ByteSource& source_;
  const Member& member_;
  std::string where_;
  uint64_t position_;
  uint64_t end_;
  uint64_t delivered_ = 0;
  uint64_t crc_ = 0;
  std::unique_ptr<z_stream_s> stream_;  // null for a stored member
  std::vector<std::byte> input_;
};

/// Without finish(), the old file stays.
class Writer {
 public:
  explicit Writer(const std::filesystem::path& path) : file_(path) {}

  /// The member holds the pieces end to end.
  void add(std::string name, std::initializer_list<std::string_view> pieces, uint64_t method);
  void finish();

 private:
  void write(std::string_view bytes);

  AtomicFile file_;
  uint64_t written_ = 0;
  std::vector<Member> members_;
};

}  // namespace weft::zip
