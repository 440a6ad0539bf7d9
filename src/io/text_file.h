// Text as people save it, and UTF-8.
#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <string>
#include <string_view>

namespace weft {

inline constexpr uint64_t no_size_limit = std::numeric_limits<uint64_t>::max();

/// Every byte of a file or pipe; "-" is standard input. Throws NotFoundError, or FormatError
/// past `max_bytes`.
std::string read_file_bytes(const std::filesystem::path& path, uint64_t max_bytes = no_size_limit);

/// read_file_bytes() and decode_text(), with a warning if the result is not UTF-8. Line ends are
/// kept as they are.
std::string read_text_file(const std::filesystem::path& path, uint64_t max_bytes = no_size_limit);

/// Drops a byte-order mark, and turns UTF-16 and UTF-32 into UTF-8. Other bytes are kept.
std::string decode_text(std::string bytes);

/// decode_text() for a file that arrives in blocks. The first tells the encoding, so it holds 4 KiB
/// or the whole file.
class TextDecoder {
 public:
  std::string push(std::string_view block);
  /// What was held back: part of a character that never ended.
  std::string finish();

 private:
  bool started_ = false;
  size_t unit_bytes_ = 1;
  bool big_endian_ = false;
  std::string pending_;
};

bool is_valid_utf8(std::string_view text);

/// Replaces each invalid sequence with U+FFFD, as Python's errors="replace" does.
std::string sanitize_utf8(std::string_view text);

/// How many bytes at the end, 0 to 3, begin a character that more bytes could finish.
size_t incomplete_utf8_suffix(std::string_view text);

/// Valid UTF-8 that cannot steer a terminal: control characters other than those in `kept` are
/// spelled out, as in "\x1b".
std::string escape_controls(std::string_view text, std::string_view kept = "");

/// The same, and it stays text between the tags of HTML or SVG.
std::string escape_markup(std::string_view text, std::string_view kept = "");

}  // namespace weft
