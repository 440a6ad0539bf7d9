#pragma once

#include <string_view>

#include "io/json.h"
#include "weft/train/config.h"

namespace weft::train {

/// The settings that are not empty.
Json to_json(const TrainConfig& config);
TrainConfig config_from_json(const Json& json);

/// Whether a resumed run may have another value for this setting.
bool may_change_on_resume(std::string_view key);

}  // namespace weft::train
