#pragma once

#include <string_view>

#include "core/kernel_args.h"
#include "weft/ops/rope.h"

namespace weft::ops {

/// The kernels' form of a rope, checked against the heads (…, D) that it will turn.
Rotation checked_rotation(std::string_view op, const Rope& rope, const Tensor& heads);

}  // namespace weft::ops
