#pragma once

#include <cstdlib>
#include <filesystem>
#include <utility>

namespace weft {

/// The folder `name` in Weft's own cache; empty if the environment names no place for one.
inline std::filesystem::path cache_folder(const char* name) {
  constexpr std::pair<const char*, const char*> roots[] = {{"WEFT_CACHE_DIR", ""},
                                                           {"XDG_CACHE_HOME", "weft"},
                                                           {"LOCALAPPDATA", "weft"},
                                                           {"HOME", ".cache/weft"}};
  for (const auto& [variable, below] : roots) {
    const char* root = std::getenv(variable);
    if (root != nullptr && *root != '\0') return std::filesystem::path(root) / below / name;
  }
  return {};
}

}  // namespace weft
