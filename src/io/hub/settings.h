// The environment variables that huggingface_hub reads, with its defaults.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace weft::hub {

/// Why nothing may be downloaded; empty if it may.
std::string_view download_ban();
/// Without a slash at the end.
std::string endpoint();
/// Empty if there is none.
std::string access_token();
/// How long a transfer may stand still.
std::chrono::seconds stall_limit();

}  // namespace weft::hub
