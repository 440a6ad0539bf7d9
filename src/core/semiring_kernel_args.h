// The kernel behind integer products, semiring products and distances: a matrix product whose
// multiplication and addition are chosen. It follows the terms of kernel_args.h.
#pragma once

#include "weft/tensor.h"

namespace weft {

/// What takes the place of a product's addition. min and max may pass over NaN.
enum class TermFold { sum, min, max };

/// What takes the place of a · b. Each is symmetric.
enum class PairTerm {
  plus,
  min,
  max,
  differs,  ///< 1 if a ≠ b
  // For floats.
  gap,           ///< |a - b|
  squared_gap,   ///< (a - b)²
  gap_power,     ///< |a - b| ^ power
  relative_gap,  ///< |a - b| / (|a| + |b|), and 0 for two zeros
  // For integers.
  times,
  /// The dot product of the signed lanes in two i32: two on the CPU, and four on a GPU.
  packed_dot,
};

/// min and max fold plus, min, max and gap. sum folds the others, and max and gap too.
struct Pairing {
  TermFold fold;
  PairTerm term;
  double power = 1;
};

enum class PairingPass {
  value,  ///< out[i, j] = fold over k of weights[k] · term(a[i, k], b[k, j])
  ties,   ///< out[i, j] = how many k have term(a[i, k], b[k, j]) = centre[i, j]
  /// out[i, j] = Σ a[i, k] · ∂term(centre[i, j], b[k, j]) / ∂centre. Unless the fold is a sum, it
  /// takes only the k at which the term equals winners[i, k].
  slope,
};

/// All tensors have one dtype of 32 or 64 bits. Integers wrap, and have the value pass alone.
struct SemiringMatmulArgs {
  Pairing pairing;
  PairingPass pass = PairingPass::value;
  Tensor a;        // (batch, M, K)
  Tensor b;        // (batch, K, N)
  Tensor weights;  // (K), contiguous, optional; only for floating sums
  Tensor winners;  // (batch, M, K), where the pass reads it
  Tensor centre;   // (batch, M, N), where the pass reads it
  Tensor out;      // (batch, M, N)

  /// How the terms of this pass combine.
  TermFold fold() const { return pass == PairingPass::value ? pairing.fold : TermFold::sum; }
};

}  // namespace weft
