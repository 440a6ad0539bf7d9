#include "io/atomic_folder.h"

#include "core/fail.h"
#include "io/atomic_file.h"
#include "io/platform.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

fs::path beside(const fs::path& target, std::string_view suffix) {
  return target.parent_path() / message(".{}.{}", target.filename(), suffix);
}

void move_folder(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::rename(from, to, error);
  if (error) fail<IoError>(from.string(), "cannot rename to {}: {}", to, error.message());
}

void sync_tree(const fs::path& folder) {
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (std::error_code ignored; entry.is_directory(ignored)) {
      sync_tree(entry.path());
    } else {
      platform::File(entry.path(), platform::File::Mode::append).sync();
    }
  }
  if (error) fail<IoError>(folder.string(), "cannot read the folder: {}", error.message());
  platform::sync_folder(folder);
}

}  // namespace

void recover_folder(const fs::path& target) {
  std::error_code ignored;
  const fs::path old = beside(target, "old");
  if (!fs::exists(target, ignored) && fs::exists(old, ignored)) move_folder(old, target);
  fs::remove_all(old, ignored);
  fs::remove_all(beside(target, "new"), ignored);
}

void draft_folder(const fs::path& target, const std::function<void(const fs::path&)>& fill) {
  recover_folder(target);
  const fs::path fresh = beside(target, "new");
  try {
    std::error_code error;
    fs::create_directory(fresh, error);
    if (error) fail<IoError>(fresh.string(), "cannot make the folder: {}", error.message());
    const UnsyncedWrites until_the_commit;
    fill(fresh);
  } catch (...) {
    recover_folder(target);
    throw;
  }
}

void commit_folder(const fs::path& target) {
  const fs::path fresh = beside(target, "new");
  try {
    sync_tree(fresh);
    if (!platform::exchange_folders(fresh, target)) {
      std::error_code ignored;
      if (fs::exists(target, ignored)) move_folder(target, beside(target, "old"));
      move_folder(fresh, target);
    }
  } catch (...) {
    recover_folder(target);
    throw;
  }
  platform::sync_folder(target.parent_path());
  recover_folder(target);
}

void replace_folder(const fs::path& target, const std::function<void(const fs::path&)>& fill) {
  draft_folder(target, fill);
  commit_folder(target);
}

}  // namespace weft
