#pragma once

namespace weft {

/// Does all that the `weft` program does, with the architectures that yours has registered, and
/// returns the exit status. It takes over the log sink, and Ctrl-C while it trains. Link
/// weft::commands for it.
int run_command_line(int argc, const char* const* argv);

}  // namespace weft
