#pragma once

#include "weft/tensor.h"

namespace weft {

enum class NormKind { layer, rms };

/// A normalisation over the last axis.
struct NormOptions {
  Tensor gain;  ///< optional
  Tensor bias;  ///< optional
  double epsilon = 1e-5;
  NormKind kind = NormKind::layer;
};

/// Layer norm or RMS norm, as `options.kind` says.
Tensor normalize(const Tensor& x, const NormOptions& options);
/// The same, written into any view of x's shape, x itself included. Not differentiable.
void normalize_into(const Tensor& out, const Tensor& x, const NormOptions& options = {});

Tensor layer_norm(const Tensor& x, const Tensor& gain = {}, const Tensor& bias = {},
                  double epsilon = 1e-5);
Tensor rms_norm(const Tensor& x, const Tensor& gain = {}, double epsilon = 1e-6);

}  // namespace weft
