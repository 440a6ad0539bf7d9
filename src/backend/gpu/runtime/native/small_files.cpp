#include "backend/gpu/runtime/small_files.h"

#include <zlib.h>

#include <cerrno>
#include <fstream>
#include <random>

#include "core/cache_folder.h"
#include "core/fail.h"

namespace weft::gpu {

std::filesystem::path adapter_file(const Capabilities& capabilities, const char* folder,
                                   std::string_view ending) {
  const std::filesystem::path home = cache_folder(folder);
  if (home.empty()) return {};
  const WeftAdapter& adapter = capabilities.adapter;
  const std::string identity =
      message("{} {} {} {}", adapter.name, adapter.driver, adapter.features, WEFT_VERSION);
  const uLong name = crc32(0, reinterpret_cast<const Bytef*>(identity.data()), identity.size());
  return home / message("{:08x}{}", name, ending);
}

std::string contents_of(const std::filesystem::path& path, uint64_t max_bytes) {
  std::error_code error;
  const uint64_t bytes = std::filesystem::file_size(path, error);
  if (error || bytes > max_bytes) return {};
  std::string contents(bytes, '\0');
  std::ifstream file(path, std::ios::binary);
  return file.read(contents.data(), std::ssize(contents)) ? contents : std::string();
}

void replace_file(const std::filesystem::path& path, std::string_view contents) {
  std::error_code error;
  std::filesystem::create_directories(path.parent_path(), error);
  std::filesystem::path partial = path;
  partial += message(".{:08x}", std::random_device()());
  std::ofstream file(partial, std::ios::binary);
  file << contents;
  file.close();
  error.assign(errno, std::generic_category());
  if (file) std::filesystem::rename(partial, path, error);
  if (file && !error) return;
  const std::string cause = error.message();
  std::filesystem::remove(partial, error);
  fail<IoError>("gpu", "cannot write {}: {}", path, cause);
}

}  // namespace weft::gpu
