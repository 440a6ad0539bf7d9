// The loaders behind load_model(). A new architecture adds one here and a row in load.cpp.
#pragma once

#include "io/json.h"
#include "weft/models/load.h"

namespace weft {

std::unique_ptr<Transformer> load_gpt2(const Json& config, const ModelFiles& files,
                                       const LoadOptions& options);

}  // namespace weft
