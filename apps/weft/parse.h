#pragma once

#include <memory>

#include "command.h"

namespace weft::cli {

/// The chosen command with its flags stored, and the common ones in `context`. Null if the
/// arguments asked for help or the version, which is then printed. Throws ArgumentError.
std::unique_ptr<Command> parse_arguments(int count, const char* const* arguments, Context& context);

}  // namespace weft::cli
