#include "support/files.h"

#include <fstream>
#include <random>
#include <sstream>

namespace weft::test {

namespace fs = std::filesystem;

std::optional<fs::path> shared_data(std::string_view name) {
  const fs::path folder = fs::path(WEFT_SOURCE_DIR).parent_path() / "shared" / "data";
  if (!fs::is_directory(folder)) return std::nullopt;
  return folder / name;
}

std::string read_file(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream contents;
  contents << file.rdbuf();
  return contents.str();
}

TempDir::TempDir() {
  std::random_device entropy;
  do {
    path_ = fs::temp_directory_path() / ("weft-test-" + std::to_string(entropy()));
  } while (!fs::create_directory(path_));
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path TempDir::write(std::string_view name, std::string_view contents) const {
  fs::path file = path_ / name;
  fs::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << contents;
  return file;
}

}  // namespace weft::test
