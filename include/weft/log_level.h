#pragma once

#include <optional>

#include "weft/log.h"

namespace weft {

/// Drops the messages below `least`, and all of them if there is none. At first none is dropped.
void set_log_level(std::optional<LogLevel> least);

}  // namespace weft
