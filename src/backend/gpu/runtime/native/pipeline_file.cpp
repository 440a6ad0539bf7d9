#include "backend/gpu/runtime/pipeline_file.h"

#include <zlib.h>

#include <filesystem>
#include <fstream>
#include <random>

#include "core/cache_folder.h"
#include "core/fail.h"

namespace weft::gpu {
namespace {

namespace fs = std::filesystem;

constexpr uint32_t format_version = 1;
// A larger file is dropped, which sheds the kernels of older builds.
constexpr uint64_t max_file_bytes = 64 << 20;

// Drivers trust their own data, and may crash on a damaged copy.
struct Header {
  uint32_t version;
  uint32_t checksum;
};

uint32_t checksum(const void* data, size_t bytes) {
  return crc32(0, static_cast<const Bytef*>(data), bytes);
}

fs::path file_for(const Capabilities& capabilities) {
  const fs::path folder = cache_folder("pipelines");
  if (folder.empty()) return {};
  const WeftAdapter& adapter = capabilities.adapter;
  const std::string identity =
      message("{} {} {} {}", adapter.name, adapter.driver, adapter.features, WEFT_VERSION);
  return folder / message("{:08x}.bin", checksum(identity.data(), identity.size()));
}

}  // namespace

std::vector<uint8_t> load_pipeline_file(const Capabilities& capabilities) {
  const fs::path path = file_for(capabilities);
  std::error_code error;
  const uint64_t bytes = fs::file_size(path, error);
  if (error || bytes <= sizeof(Header) || bytes > max_file_bytes) return {};

  Header header{};
  std::vector<uint8_t> pipelines(bytes - sizeof header);
  std::ifstream file(path, std::ios::binary);
  file.read(reinterpret_cast<char*>(&header), sizeof header);
  file.read(reinterpret_cast<char*>(pipelines.data()), std::ssize(pipelines));
  const bool whole = file && header.version == format_version &&
                     header.checksum == checksum(pipelines.data(), pipelines.size());
  return whole ? pipelines : std::vector<uint8_t>();
}

void save_pipeline_file(const Capabilities& capabilities, std::span<const uint8_t> pipelines) {
  const fs::path path = file_for(capabilities);
  if (path.empty() || pipelines.empty()) return;
  std::error_code error;
  fs::create_directories(path.parent_path(), error);

  const fs::path partial = message("{}.{:08x}", path, std::random_device()());
  const Header header{format_version, checksum(pipelines.data(), pipelines.size())};
  std::ofstream file(partial, std::ios::binary);
  file.write(reinterpret_cast<const char*>(&header), sizeof header);
  file.write(reinterpret_cast<const char*>(pipelines.data()), std::ssize(pipelines));
  file.close();
  if (file) fs::rename(partial, path, error);
  fs::remove(partial, error);
}

}  // namespace weft::gpu
