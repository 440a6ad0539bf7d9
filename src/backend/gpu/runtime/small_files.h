// The few files that the GPU back end keeps. On the web it keeps none.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "backend/gpu/runtime/capabilities.h"

namespace weft::gpu {

/// The adapter's own file in a folder of Weft's cache; empty if there is no cache.
std::filesystem::path adapter_file(const Capabilities& capabilities, const char* folder,
                                   std::string_view ending);

/// Empty if the file is missing, unreadable or over `max_bytes`.
std::string contents_of(const std::filesystem::path& path, uint64_t max_bytes);

/// Readers see the whole of the old file or of the new. Makes its folder. Throws IoError.
void replace_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace weft::gpu
