#include "io/atomic_file.h"

#include <random>

#include "core/fail.h"

namespace weft {

namespace fs = std::filesystem;
using platform::File;

namespace {

thread_local int unsynced_scopes = 0;

}  // namespace

UnsyncedWrites::UnsyncedWrites() { ++unsynced_scopes; }
UnsyncedWrites::~UnsyncedWrites() { --unsynced_scopes; }

AtomicFile::AtomicFile(const fs::path& path) : target_(path) {
  std::error_code ignored;
  const fs::file_status existing = fs::status(path, ignored);
  // /dev/stdout may lead to a regular file, and is still not ours to replace.
  const bool is_device_name = platform::is_device_name(path);
  if (path.empty() || is_device_name || (fs::exists(existing) && !fs::is_regular_file(existing))) {
    file_ = File(path, File::Mode::stream);
    return;
  }
  // A link is replaced, not followed: in a hub cache it leads to a blob named by its checksum.
  // The name is short, so that it fits wherever the target's does.
  std::random_device entropy;
  temporary_ = path.parent_path() / message(".weft-{:08x}{:08x}.tmp", entropy(), entropy());
  file_ = File(temporary_, File::Mode::create, path.string());
  if (fs::is_regular_file(existing)) fs::permissions(temporary_, existing.permissions(), ignored);
}

AtomicFile::~AtomicFile() {
  std::error_code ignored;
  if (!temporary_.empty()) fs::remove(temporary_, ignored);
}

void AtomicFile::commit() {
  if (temporary_.empty()) return;
  if (unsynced_scopes == 0) file_.sync();
  file_ = File();
  const std::error_code error = platform::replace_file(temporary_, target_);
  if (error) fail<IoError>(target_.string(), "cannot write: {}", error.message());
  temporary_.clear();
  if (unsynced_scopes == 0) platform::sync_folder(target_.parent_path());
}

bool AtomicFile::is_temporary(const fs::path& path) {
  return path.filename().string().starts_with(".weft-") && path.extension() == ".tmp";
}

void write_file_atomically(const fs::path& path, std::string_view contents) {
  AtomicFile file(path);
  file.write(contents);
  file.commit();
}

}  // namespace weft
