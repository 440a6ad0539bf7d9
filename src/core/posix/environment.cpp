#include "core/environment.h"

#include <cstdlib>

namespace weft::platform {

std::string environment(const char* name) {
  const char* const value = std::getenv(name);
  return value ? value : "";
}

std::filesystem::path home_folder() { return environment("HOME"); }

// On macOS too, beside Hugging Face's cache and the tools that scripts/run installs.
std::filesystem::path user_cache_folder() {
  const std::filesystem::path home = home_folder();
  return home.empty() ? home : home / ".cache";
}

}  // namespace weft::platform
