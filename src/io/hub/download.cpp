#include "io/hub/download.h"

#include <thread>
#include <utility>

#include "core/fail.h"
#include "io/hub/checksum.h"
#include "io/hub/settings.h"

namespace weft::hub {
namespace {

namespace fs = std::filesystem;

/// Repeats `attempt` after a TransientError, with growing pauses. An attempt that takes `progress`
/// to a new high does not count against the limit.
template <class Attempt, class Progress>
auto with_retries(const Attempt& attempt, const Progress& progress) {
  constexpr int max_failures = 5;
  uint64_t furthest = progress();
  for (int failures = 1;; ++failures) {
    try {
      return attempt();
    } catch (const TransientError& error) {
      if (progress() > furthest) {
        furthest = progress();
        failures = 1;
      }
      if (failures == max_failures) {
        throw NetworkError(message("{} ({} attempts)", error.what(), max_failures));
      }
      const auto pause = std::max<std::chrono::milliseconds>(
          error.retry_after, std::chrono::milliseconds(125 << failures));
      warn("{}; trying again", error.what());
      std::this_thread::sleep_for(pause);
    }
  }
}

/// The ETag without its quotes; empty if it would not make a safe file name.
std::string etag_of(const HttpResponse& response) {
  std::string etag = response.header("x-linked-etag");
  if (etag.empty()) etag = response.header("etag");
  if (etag.starts_with("W/")) etag.erase(0, 2);
  std::erase(etag, '"');
  return etag.size() <= 128 && !etag.starts_with('.') && escape_url(etag) == etag ? etag : "";
}

bool is_intact(const fs::path& path, const RemoteFile& file) {
  std::error_code error;
  const uint64_t size = fs::file_size(path, error);
  return !error && size == file.size.value_or(size) &&
         (!is_checksum(file.etag) || matches_checksum(path, file.etag));
}

void check_free_space(const fs::path& folder, const RemoteFile& file, uint64_t present) {
  std::error_code error;
  const fs::space_info disk = fs::space(folder, error);
  // Some network file systems report no capacity at all.
  if (error || disk.capacity == 0 || file.size.value_or(0) <= present + disk.available) return;
  fail<IoError>("hub", "{} takes {}, but {} has {} free; HF_HOME chooses another place", file.name,
                format_bytes(*file.size), folder, format_bytes(disk.available));
}

}  // namespace

Downloader::Downloader(std::string repo, std::function<void(const DownloadProgress&)> on_progress)
    : repo_(std::move(repo)),
      cache_(repo_),
      token_(access_token()),
      http_(endpoint(), token_, stall_limit()),
      on_progress_(std::move(on_progress)) {}

std::string Downloader::url_path(const std::string& revision, std::string_view file) const {
  return message("/{}/resolve/{}/{}", repo_, escape_url(revision), escape_url(file, "/"));
}

std::optional<RemoteFile> Downloader::look_up(const std::string& revision, std::string_view file) {
  // The hub answers with a redirect to its storage, and describes the file in that redirect.
  const HttpResponse response = with_retries(
      [&] { return http_.head(url_path(revision, file), "x-linked-etag"); }, [] { return 0U; });
  const std::string code = response.header("x-error-code");
  if (response.status == 404 && (code.empty() || code == "EntryNotFound")) return std::nullopt;
  if (response.status >= 400) fail_with(response, revision, file);

  RemoteFile remote{.name = std::string(file),
                    .commit = is_commit(revision) ? revision : response.header("x-repo-commit"),
                    .etag = etag_of(response),
                    .size = response.number("x-linked-size")};
  if (!remote.size && response.status == 200) remote.size = response.number("content-length");
  if (!is_commit(remote.commit) || remote.etag.empty()) {
    fail<NetworkError>(repo_,
                       "{} did not answer as a model hub does: {} has no valid commit or ETag; "
                       "check HF_ENDPOINT and any proxy",
                       origin(), file);
  }
  return remote;
}

void Downloader::fail_with(const HttpResponse& response, const std::string& revision,
                           std::string_view file) const {
  const std::string code = response.header("x-error-code");
  const std::string_view advice =
      token_.empty() ? "set HF_TOKEN" : "check that your token is valid and has access";
  if (code == "RevisionNotFound") {
    fail<NotFoundError>(repo_, "{} has no revision '{}' of it", origin(), revision);
  }
  if (code == "GatedRepo") {
    fail<NotFoundError>(repo_, "this model is gated: accept its terms at {}/{}, and {}", origin(),
                        repo_, advice);
  }
  if (response.status == 401 || response.status == 403 || code == "RepoNotFound") {
    fail<NotFoundError>(repo_,
                        "there is no such folder, and {} has no such public model (HTTP {}); if "
                        "it is private, {}",
                        origin(), response.status, advice);
  }
  fail<NetworkError>(repo_, "{} answered HTTP {} for {}", origin(), response.status, file);
}

void Downloader::download(const RemoteFile& file) {
  const platform::File lock = cache_.lock_blob(file.etag, file.name);
  if (cache_.holds(file.commit, file.name)) return;  // another process fetched it meanwhile
  const fs::path blob = cache_.prepare_blob(file.etag);
  if (!is_intact(blob, file)) fetch_blob(file, blob);
  cache_.link(file.commit, file.name, file.etag);
}

void Downloader::fetch_blob(const RemoteFile& file, const fs::path& blob) {
  if (!is_checksum(file.etag)) warn("{} gives no checksum for {}", origin(), file.name);
  const fs::path partial_path = blob.string() + ".incomplete";
  platform::File partial(partial_path, platform::File::Mode::append);
  check_free_space(blob.parent_path(), file, partial.size());
  const auto fetch_and_verify = [&] {
    with_retries([&] { fetch_rest(file, partial); }, [&] { return partial.size(); });
    return is_intact(partial_path, file);
  };
  std::error_code error;
  if (!fetch_and_verify()) {
    warn("{} does not match its checksum; starting it again", file.name);
    partial.truncate();
    if (!fetch_and_verify()) {
      fs::remove(partial_path, error);
      fail<NetworkError>(repo_, "{} from {} does not match its checksum, and was discarded",
                         file.name, origin());
    }
  }
  partial.sync();
  const uint64_t size = partial.size();
  partial = platform::File();
  error = platform::replace_file(partial_path, blob);
  if (error) fail<IoError>(blob.string(), "cannot write: {}", error.message());
  report(file, size, true);
}

void Downloader::fetch_rest(const RemoteFile& file, platform::File& partial) {
  uint64_t bytes = partial.size();
  if (file.size && bytes >= *file.size) return;
  report(file, bytes, false);
  bool has_begun = false;
  const auto store = [&](const HttpResponse& response, std::string_view block) {
    if (!std::exchange(has_begun, true)) {
      if (response.status == 200) {  // the server ignored the range
        partial.truncate();
        bytes = 0;
      } else if (response.number("content-range", "bytes ") != bytes) {
        partial.truncate();
        throw TransientError(
            message("[{}] the server sent the wrong part of {}", repo_, file.name));
      }
    }
    if (file.size && bytes + block.size() > *file.size) {
      partial.truncate();
      fail<NetworkError>(repo_, "the server sent more of {} than the {} bytes that it announced",
                         file.name, *file.size);
    }
    partial.write(std::as_bytes(std::span(block)));
    report(file, bytes += block.size(), false);
  };
  const HttpResponse response = http_.get(url_path(file.commit, file.name), bytes, store);
  if (response.status == 416) return;  // nothing is left; the checksum decides
  if (response.status != 200 && response.status != 206) fail_with(response, file.commit, file.name);
  if (file.size && bytes < *file.size) {
    throw TransientError(message("[{}] the download of {} ended early", repo_, file.name));
  }
}

void Downloader::report(const RemoteFile& file, uint64_t bytes, bool finished) const {
  if (on_progress_) on_progress_({file.name, bytes, file.size.value_or(0), finished});
}

}  // namespace weft::hub
