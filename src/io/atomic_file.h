// Writing a file so that a crash or a full disk leaves the whole old file or the whole new one.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string_view>

#include "io/platform.h"

namespace weft {

/// Writes to a temporary file beside `path`, which commit() syncs and renames. Without a commit
/// the temporary file is removed. A pipe or a device is written directly.
class AtomicFile {
 public:
  explicit AtomicFile(const std::filesystem::path& path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::span<const std::byte> bytes) { file_.write(bytes); }
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  void commit();

  /// Whether the name is that of a temporary file, such as a killed process leaves.
  static bool is_temporary(const std::filesystem::path& path);

 private:
  std::filesystem::path target_;
  std::filesystem::path temporary_;  // empty once committed, or when writing directly
  platform::File file_;
};

/// While it lives, this thread's commits do not wait for the disk. Its owner syncs their files.
class UnsyncedWrites {
 public:
  UnsyncedWrites();
  UnsyncedWrites(const UnsyncedWrites&) = delete;
  UnsyncedWrites& operator=(const UnsyncedWrites&) = delete;
  ~UnsyncedWrites();
};

void write_file_atomically(const std::filesystem::path& path, std::string_view contents);

}  // namespace weft
