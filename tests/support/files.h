#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace weft::test {

/// A file of the public test data beside the checkout; nothing if that folder is absent.
std::optional<std::filesystem::path> shared_data(std::string_view name);

std::string read_file(const std::filesystem::path& path);

/// A fresh folder that is removed with the object.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::filesystem::path& path() const { return path_; }
  /// Writes a file inside the folder, making its parents, and returns its path.
  std::filesystem::path write(std::string_view name, std::string_view contents) const;

 private:
  std::filesystem::path path_;
};

}  // namespace weft::test
