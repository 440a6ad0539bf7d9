#include "backend/gpu/runtime/small_files.h"

#include "core/fail.h"

namespace weft::gpu {

std::filesystem::path adapter_file(const Capabilities&, const char*, std::string_view) {
  return {};
}

std::string contents_of(const std::filesystem::path&, uint64_t) { return {}; }

void replace_file(const std::filesystem::path& path, std::string_view) {
  fail<IoError>("gpu", "cannot write {}: a web page has no files", path);
}

}  // namespace weft::gpu
