// The parts of normalisation that ops which fuse it share.
#pragma once

#include "ops/shared.h"
#include "weft/ops/norm.h"

namespace weft::ops {

/// The first inputs, and saved tensors, of every op that normalises.
enum NormInput { input_x, input_gain, input_shift };

/// NormOptions without the tensors, as a backward rule may hold them.
struct NormSettings {
  explicit NormSettings(const NormOptions& options)
      : epsilon(options.epsilon), kind(options.kind) {}
  NormOptions with(const Tensor& gain, const Tensor& shift) const {
    return {gain, shift, epsilon, kind};
  }

  double epsilon;
  NormKind kind;
};

void check_norm(std::string_view op, const Tensor& x, const NormOptions& options);

inline RowNorm row_norm(const NormOptions& options) {
  return {options.gain, options.bias, options.epsilon, options.kind == NormKind::layer};
}

/// x (…, n) normalised, in its own shape. Unchecked, and unseen by autograd.
Tensor run_norm(const Tensor& x, const NormOptions& options, DType dtype);

/// Gives the gradients of x, the gain and the shift, from that of the normalised rows. It
/// computes those rows again into `rows`, if that is defined.
void give_norm_gradients(Backward& pass, const NormSettings& settings, const Tensor& d_rows,
                         const Tensor& rows = {});

}  // namespace weft::ops
