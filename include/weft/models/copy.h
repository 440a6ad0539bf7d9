#pragma once

#include <memory>

#include "weft/models/transformer.h"

namespace weft {

/// The same model in f32, in memory of its own on the same device, frozen and in eval mode. It
/// never waits for the device. Throws ArgumentError for a model with an adapter, and
/// UnsupportedError for a registered architecture.
std::unique_ptr<Transformer> copy_model(const Transformer& model);

}  // namespace weft
