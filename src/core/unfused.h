// Fused steps that a back end may run as separate kernels.
#pragma once

#include "core/kernel_args.h"

namespace weft {

/// out = activation(z's first half) * its second half, along the last axis.
void apply_gate(const Tensor& z, Activation activation, const Tensor& out);

/// A gated product, as a plain one and then apply_gate().
void matmul_then_gate(const MatmulArgs& args);

/// The same arguments with q and k already rotated.
CachedAttentionArgs rotated_first(CachedAttentionArgs args);

}  // namespace weft
