#pragma once

#include <span>

#include "core/backend.h"

namespace weft::cpu {

/// Backend::elementwise for the commonest formulas on dense masks and u8 images, which need not be
/// widened. Returns false, having done nothing, for any other call.
bool elementwise_on_bytes(Formula formula, std::span<const Operand> inputs, const Tensor& out);

}  // namespace weft::cpu
