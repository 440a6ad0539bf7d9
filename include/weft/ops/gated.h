// The gated products of feed-forward layers, each in one pass: an activation of `gate`, times
// `value`. The two broadcast.
#pragma once

#include "weft/tensor.h"

namespace weft {

/// sigmoid(gate) * value.
Tensor glu(const Tensor& gate, const Tensor& value);
/// relu(gate) * value.
Tensor reglu(const Tensor& gate, const Tensor& value);
/// gelu_tanh(gate) * value.
Tensor geglu(const Tensor& gate, const Tensor& value);
/// gelu(gate) * value.
Tensor geglu_erf(const Tensor& gate, const Tensor& value);
/// gelu_quick(gate) * value.
Tensor geglu_quick(const Tensor& gate, const Tensor& value);
/// silu(gate) * value.
Tensor swiglu(const Tensor& gate, const Tensor& value);

}  // namespace weft
