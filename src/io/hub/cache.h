// One model's part of the Hugging Face cache:
//
//   models--OWNER--NAME/blobs/ETAG              a file's bytes, named by their checksum
//                       snapshots/COMMIT/FILE   a link to a blob
//                       refs/REVISION           the commit of a branch or tag
//                       .no_exist/COMMIT/FILE   the hub said that there is no such file
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "io/platform.h"

namespace weft::hub {

bool is_hex(std::string_view text, size_t length);
inline bool is_commit(std::string_view text) { return is_hex(text, 40); }

class RepoCache {
 public:
  explicit RepoCache(std::string_view repo);

  std::optional<std::string> commit_of(const std::string& revision) const;
  void set_commit(const std::string& revision, const std::string& commit) const;

  std::filesystem::path snapshot(const std::string& commit) const;
  bool holds(const std::string& commit, std::string_view file) const;
  bool is_known_absent(const std::string& commit, std::string_view file) const;
  void mark_absent(const std::string& commit, std::string_view file) const;

  /// Makes the folder that the blob goes in.
  std::filesystem::path prepare_blob(const std::string& etag) const;
  /// Waits until no other process is downloading the blob, and holds them off while it is open.
  platform::File lock_blob(const std::string& etag, std::string_view file) const;
  void link(const std::string& commit, std::string_view file, const std::string& etag) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace weft::hub
