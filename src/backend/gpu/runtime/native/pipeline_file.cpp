#include "backend/gpu/runtime/pipeline_file.h"

#include <zlib.h>

#include "backend/gpu/runtime/small_files.h"
#include "weft/error.h"

namespace weft::gpu {
namespace {

// A larger file is dropped, which sheds the kernels of older builds.
constexpr uint64_t max_pipeline_file_bytes = 64 << 20;

// A version and a checksum. Drivers trust their own data, and may crash on a damaged copy.
constexpr size_t pipeline_header_bytes = 8;

std::string header_of(std::span<const uint8_t> pipelines) {
  constexpr uint32_t format_version = 1;
  const uint32_t words[] = {format_version,
                            static_cast<uint32_t>(crc32(0, pipelines.data(), pipelines.size()))};
  return {reinterpret_cast<const char*>(words), pipeline_header_bytes};
}

std::filesystem::path pipeline_path(const Capabilities& capabilities) {
  return adapter_file(capabilities, "pipelines", ".bin");
}

}  // namespace

std::vector<uint8_t> load_pipeline_file(const Capabilities& capabilities) {
  const std::string file = contents_of(pipeline_path(capabilities), max_pipeline_file_bytes);
  if (file.size() <= pipeline_header_bytes) return {};
  std::vector<uint8_t> pipelines(file.begin() + pipeline_header_bytes, file.end());
  return file.starts_with(header_of(pipelines)) ? pipelines : std::vector<uint8_t>();
}

void save_pipeline_file(const Capabilities& capabilities, std::span<const uint8_t> pipelines) {
  const std::filesystem::path path = pipeline_path(capabilities);
  if (path.empty() || pipelines.empty()) return;
  const std::string file = header_of(pipelines).append(
      reinterpret_cast<const char*>(pipelines.data()), pipelines.size());
  try {
    if (file != contents_of(path, file.size())) replace_file(path, file);
  } catch (const IoError&) {
    return;  // the next run compiles them again
  }
}

}  // namespace weft::gpu
