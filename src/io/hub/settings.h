// The environment variables that huggingface_hub reads, with its defaults.
#pragma once

#include <chrono>
#include <string>

namespace weft::hub {

bool is_offline();
/// Without a slash at the end.
std::string endpoint();
/// Empty if there is none.
std::string access_token();
/// How long a transfer may stand still.
std::chrono::seconds stall_limit();

}  // namespace weft::hub
