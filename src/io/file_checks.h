// Checks on the names and first bytes of model files.
#pragma once

#include <string_view>

#include "weft/io/byte_source.h"

namespace weft {

inline constexpr std::string_view weights_file = "model.safetensors";
inline constexpr std::string_view shard_index_file = "model.safetensors.index.json";

/// Whether `name`, appended to a folder, names something inside it on every system.
bool stays_inside_folder(std::string_view name);

/// Throws FormatError, with the remedy, for the stand-in that a clone without Git LFS leaves.
void reject_lfs_pointer(const ByteSource& source);

/// Throws FormatError, with the remedy, for a file that ends before `needed` bytes.
[[noreturn]] void fail_truncated(const ByteSource& source, uint64_t needed);

/// What a file that people mistake for weights seems to be, from its first bytes.
std::string_view guess_contents(std::string_view start);

}  // namespace weft
