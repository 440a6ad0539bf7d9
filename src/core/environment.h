// The process's variables, and the folders that they name.
#pragma once

#include <filesystem>
#include <string>

namespace weft::platform {

/// In UTF-8; empty if the variable is not set.
std::string environment(const char* name);

std::filesystem::path home_folder();
/// Where the system keeps a user's caches; empty if unknown.
std::filesystem::path user_cache_folder();

}  // namespace weft::platform
