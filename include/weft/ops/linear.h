#pragma once

#include <optional>

#include "weft/activation.h"
#include "weft/ops/norm.h"
#include "weft/tensor.h"

namespace weft {

/// The matrix product, with NumPy's rules for vectors and for broadcast batches.
Tensor matmul(const Tensor& a, const Tensor& b);

/// activation(x's first half) * its second half, along the last axis. The default is SwiGLU.
Tensor gate(const Tensor& x, Activation activation = Activation::silu);

/// Steps that `linear` fuses with its product, in the order that they apply.
struct LinearOptions {
  std::optional<NormOptions> norm;  ///< normalises x first
  Tensor bias;                      ///< (out)
  Activation activation = Activation::none;
  /// The weight is (2 out, in), and gate() applies the activation.
  bool gated = false;
  Tensor residual;  ///< of the result's shape
  /// The result's dtype. Default: the residual's, else x's and the weight's promoted.
  std::optional<DType> dtype;
};

/// activation(norm(x) · weightᵀ + bias) + residual, for x (…, in) and weight (out, in).
/// Sums run in f32 at least. With an f16 weight, a GPU may round x to f16. With a quantized one,
/// any device may round x to 16 bits.
Tensor linear(const Tensor& x, const Tensor& weight, const LinearOptions& options = {});

}  // namespace weft
