// 2:4 sparsity: each run of four along a row keeps two values.
#pragma once

#include "weft/tensor.h"

namespace weft::sparse {

/// A floating matrix (m, k) in compressed form. Any bits in `places` are safe.
class TwoFourMatrix {
 public:
  /// `values` is (m, k / 2). `places` is u32 (m, ⌈k / 32⌉), with two bits for each value, lowest
  /// first, that say where it stands in its run. Two values at one place add up.
  TwoFourMatrix(Tensor values, const Tensor& places);

  const Tensor& values() const { return values_; }
  const Tensor& places() const { return places_; }
  Shape shape() const { return {values_.size(0), 2 * values_.size(1)}; }

 private:
  Tensor values_;
  Tensor places_;
};

// All of these are differentiable in the values and in dense operands.

/// Keeps the two largest magnitudes of each run, or at a tie the earlier. 4 must divide k.
TwoFourMatrix compress_2_4(const Tensor& dense);
/// to_dense(compress_2_4(dense)).
Tensor prune_2_4(const Tensor& dense);
Tensor to_dense(const TwoFourMatrix& a);
/// With a floating vector (k) or matrix (k, n).
Tensor matmul(const TwoFourMatrix& a, const Tensor& x);

}  // namespace weft::sparse
