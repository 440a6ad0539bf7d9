// The config.json of an architecture that transformers lacks.
#pragma once

#include <string>
#include <string_view>

#include "io/json.h"
#include "weft/models/create.h"

namespace weft {

/// Both leave the settings to the caller.
Json own_config(std::string_view architecture, const ModelSizes& sizes);
ModelSizes read_own_sizes(const Json& config);

/// A number or a boolean if the text spells one.
Json setting_value(const std::string& text);

}  // namespace weft
