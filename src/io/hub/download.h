// Fetching single files of one model from the hub into the cache.
#pragma once

#include <optional>
#include <string>

#include "io/hub/cache.h"
#include "io/hub/http.h"
#include "weft/io/hub.h"

namespace weft::hub {

struct RemoteFile {
  std::string name;
  std::string commit;
  std::string etag;
  std::optional<uint64_t> size;
};

class Downloader {
 public:
  Downloader(std::string repo, std::function<void(const DownloadProgress&)> on_progress);

  const std::string& origin() const { return http_.origin(); }

  /// Nothing if there is no such file. Throws NotFoundError if the model is missing or closed.
  std::optional<RemoteFile> look_up(const std::string& revision, std::string_view file);
  /// Puts the file in its commit's snapshot, going on from any earlier attempt.
  void download(const RemoteFile& file);

 private:
  std::string url_path(const std::string& revision, std::string_view file) const;
  [[noreturn]] void fail_with(const HttpResponse& response, const std::string& revision,
                              std::string_view file) const;
  void fetch_blob(const RemoteFile& file, const std::filesystem::path& blob);
  void fetch_rest(const RemoteFile& file, platform::File& partial);
  void report(const RemoteFile& file, uint64_t bytes, bool finished) const;

  std::string repo_;
  RepoCache cache_;
  std::string token_;
  HttpClient http_;
  std::function<void(const DownloadProgress&)> on_progress_;
};

}  // namespace weft::hub
