// Rotary settings as transformers' config.json spells them.
#pragma once

#include "io/json.h"
#include "weft/ops/rope.h"

namespace weft {

/// Reads "rope_theta" with "rope_scaling" (transformers 4), or "rope_parameters" (5). Leaves the
/// size at 0. Throws UnsupportedError for a form that Weft lacks.
RopeConfig read_rope(const Json& config, int64_t context_length);

/// Sets "rope_theta" and "rope_scaling", which both versions read. Divisors become a "longrope"
/// whose short and long factors are the same.
void write_rope(Json& config, const RopeConfig& rope, int64_t context_length);

}  // namespace weft
