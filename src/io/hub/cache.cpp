#include "io/hub/cache.h"

#include <algorithm>
#include <thread>

#include "core/fail.h"
#include "io/atomic_file.h"
#include "io/gguf/names.h"
#include "io/hub/http.h"
#include "io/json.h"
#include "io/text_file.h"
#include "weft/io/hub.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view folder_prefix = "models--";

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

fs::path with_parents(fs::path path) {
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  if (error) {
    fail<IoError>(path.parent_path().string(),
                  "cannot make this cache folder: {}; HF_HOME chooses another place",
                  error.message());
  }
  return path;
}

/// Sorted; what cannot be read is left out.
template <class Iterator = fs::directory_iterator>
std::vector<fs::path> entries(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (Iterator it(folder, error); !error && it != Iterator(); it.increment(error)) {
    paths.push_back(it->path());
  }
  std::ranges::sort(paths);
  return paths;
}

/// Adds the folder's GGUF models, and the folder itself unless it holds nothing else.
void add_snapshot(const CachedModel& snapshot, std::vector<CachedModel>& models) {
  std::map<std::string, CachedModel> by_file;
  for (const fs::path& path : entries<fs::recursive_directory_iterator>(snapshot.path)) {
    std::error_code error;
    const uint64_t size = fs::file_size(path, error);
    if (error) continue;
    const std::string file =
        gguf::has_extension(path.string())
            ? gguf::first_part(path.lexically_relative(snapshot.path).generic_string())
            : "";
    const CachedModel model = file.empty() ? snapshot
                                           : CachedModel{snapshot.name + ":" + file,
                                                         snapshot.commit, snapshot.path / file};
    by_file.try_emplace(file, model).first->second.bytes += size;
  }
  if (by_file.empty()) models.push_back(snapshot);
  for (const auto& [file, model] : by_file) models.push_back(model);
}

/// "" for the main branch, else "@" and a branch, a tag or the commit itself.
std::string revision_suffix(const hub::RepoCache& cache, const fs::path& refs,
                            const std::string& commit) {
  if (cache.commit_of("main") == commit) return "";
  for (const fs::path& ref : entries<fs::recursive_directory_iterator>(refs)) {
    const std::string revision = ref.lexically_relative(refs).generic_string();
    if (cache.commit_of(revision) == commit) return "@" + revision;
  }
  return "@" + commit;
}

}  // namespace

std::vector<CachedModel> cached_models() {
  std::vector<CachedModel> models;
  for (const fs::path& folder : entries(hub_cache_folder())) {
    const std::string folder_name = folder.filename().string();
    if (!folder_name.starts_with(folder_prefix)) continue;
    const std::string repo = replace_all(folder_name.substr(folder_prefix.size()), "--", "/");
    for (const fs::path& snapshot : entries(folder / "snapshots")) {
      const std::string commit = snapshot.filename().string();
      if (!hub::is_commit(commit)) continue;
      add_snapshot(
          {repo + revision_suffix(hub::RepoCache(repo), folder / "refs", commit), commit, snapshot},
          models);
    }
  }
  std::ranges::sort(models, {}, &CachedModel::name);
  return models;
}

namespace hub {

bool is_hex(std::string_view text, size_t length) {
  return text.size() == length && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

RepoCache::RepoCache(std::string_view repo)
    : folder_(hub_cache_folder() /
              (std::string(folder_prefix) + replace_all(std::string(repo), "/", "--"))) {}

std::optional<std::string> RepoCache::commit_of(const std::string& revision) const {
  if (is_commit(revision)) return revision;
  try {
    std::string commit = trimmed(read_file_bytes(folder_ / "refs" / revision, 1024));
    if (is_commit(commit)) return commit;
    return std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void RepoCache::set_commit(const std::string& revision, const std::string& commit) const {
  if (commit_of(revision) == commit) return;
  write_file_atomically(with_parents(folder_ / "refs" / revision), commit);
}

fs::path RepoCache::snapshot(const std::string& commit) const {
  return folder_ / "snapshots" / commit;
}

bool RepoCache::holds(const std::string& commit, std::string_view file) const {
  return is_file(snapshot(commit) / file);
}

bool RepoCache::is_known_absent(const std::string& commit, std::string_view file) const {
  if (is_file(folder_ / ".no_exist" / commit / file)) return true;
  // Newer versions of huggingface_hub keep a commit's list of files when they download it whole.
  try {
    const Json listed = read_json(folder_ / "trees" / (commit + ".json"))["files"];
    return listed.is_object() && !listed.contains(file);
  } catch (const InputError&) {
    return false;
  }
}

void RepoCache::mark_absent(const std::string& commit, std::string_view file) const {
  write_file_atomically(with_parents(folder_ / ".no_exist" / commit / file), "");
}

fs::path RepoCache::prepare_blob(const std::string& etag) const {
  return with_parents(folder_ / "blobs" / etag);
}

platform::File RepoCache::lock_blob(const std::string& etag, std::string_view file) const {
  const fs::path path = folder_.parent_path() / ".locks" / folder_.filename() / (etag + ".lock");
  for (bool has_said = false;; has_said = true) {
    // Opened afresh each time: some versions of Python's filelock delete the file on release.
    platform::File lock(with_parents(path), platform::File::Mode::append);
    if (lock.try_lock()) return lock;
    if (!has_said) {
      log_message(LogLevel::info, message("waiting for another download of {}", file));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

void RepoCache::link(const std::string& commit, std::string_view file,
                     const std::string& etag) const {
  const fs::path blob = folder_ / "blobs" / etag;
  const fs::path path = with_parents(snapshot(commit) / file);
  std::error_code error;
  fs::remove(path, error);  // a link whose blob was deleted
  fs::create_symlink(blob.lexically_relative(path.parent_path()), path, error);
  if (error) fs::rename(blob, path, error);  // this file system has no links
  if (error) fail<IoError>(path.string(), "cannot write: {}", error.message());
}

}  // namespace hub
}  // namespace weft
