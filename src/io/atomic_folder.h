// Replacing a folder so that a crash or a full disk leaves the whole old one or the whole new one.
#pragma once

#include <filesystem>
#include <functional>

namespace weft {

/// Lets `fill` write files into an empty folder beside `target`, and then swaps the two.
/// One process at a time may do so.
void replace_folder(const std::filesystem::path& target,
                    const std::function<void(const std::filesystem::path&)>& fill);

/// The two halves of replace_folder(). Only the second waits for the disk, on any thread.
void draft_folder(const std::filesystem::path& target,
                  const std::function<void(const std::filesystem::path&)>& fill);
void commit_folder(const std::filesystem::path& target);

/// Clears up after a replace_folder() that was killed. Where the system cannot swap in one step,
/// `target` may be missing until then.
void recover_folder(const std::filesystem::path& target);

}  // namespace weft
