// What load_model() and create_model() call. A new architecture adds its two functions here, and a
// row in load.cpp.
#pragma once

#include "io/json.h"
#include "weft/models/create.h"
#include "weft/models/load.h"

namespace weft {

std::unique_ptr<Transformer> load_gpt2(const Json& config, const ModelFiles& files,
                                       const LoadOptions& options);
std::unique_ptr<Transformer> create_gpt2(const ModelSizes& sizes, const Device& device,
                                         uint64_t seed);

}  // namespace weft
