#pragma once

#include <filesystem>

#include "core/environment.h"

namespace weft {

/// The folder `name` in Weft's own cache; empty if the environment names no place for one.
inline std::filesystem::path cache_folder(const char* name) {
  const std::filesystem::path own = platform::environment("WEFT_CACHE_DIR");
  if (!own.empty()) return own / name;
  std::filesystem::path shared = platform::environment("XDG_CACHE_HOME");
  if (shared.empty()) shared = platform::user_cache_folder();
  return shared.empty() ? shared : shared / "weft" / name;
}

}  // namespace weft
