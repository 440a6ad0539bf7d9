#pragma once

#include <memory>

#include "command.h"

namespace weft::cli {

/// Adds the flags that every command takes.
void declare_common(Flags& flags, Context& context);

/// The chosen command with its flags stored, and the common ones in `context`. Null if the
/// arguments asked for help or the version, which is then printed. Throws ArgumentError.
std::unique_ptr<Command> parse_arguments(int count, const char* const* arguments, Context& context);

}  // namespace weft::cli
