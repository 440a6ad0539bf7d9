#pragma once

#include <filesystem>
#include <string_view>

namespace weft::hub {

/// The hub's ETag is a file's SHA-256 if it is in large-file storage, and its Git blob id if not.
bool is_checksum(std::string_view etag);

bool matches_checksum(const std::filesystem::path& path, std::string_view etag);

}  // namespace weft::hub
