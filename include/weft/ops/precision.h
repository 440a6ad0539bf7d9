#pragma once

#include "weft/tensor.h"

namespace weft {

/// While one lives, on this thread, `linear` and `linear_cross_entropy` multiply by an f16 copy of
/// an f32 weight, and `linear` gives f16 unless it has a residual or a dtype. Sums, losses and the
/// gradients of f32 tensors stay f32. Backward follows what forward did, inside the scope or not.
class MixedPrecision {
 public:
  explicit MixedPrecision(bool enabled = true);
  MixedPrecision(const MixedPrecision&) = delete;
  MixedPrecision& operator=(const MixedPrecision&) = delete;
  ~MixedPrecision();

  static bool is_enabled();

 private:
  bool previous_;
};

/// Gives an f32 leaf the f16 copy that mixed precision uses in place of a cast at every call. The
/// caller keeps it equal to the weight. An undefined copy removes it.
void set_half_copy(const Tensor& weight, const Tensor& copy);
/// Undefined if the weight has none.
Tensor half_copy(const Tensor& weight);

}  // namespace weft
