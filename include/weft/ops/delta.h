// The delta rule of Deep Delta Learning (Zhang, Liu, Wang and Gu, arXiv 2601.00417).
//
// A state is (…, d, d_v), or (…, d) for d_v = 1. A direction h is (…, d), and only its unit vector
// k = h / √(|h|² + epsilon²) counts. A gate beta is (…), and a value v is (…, d_v). Sums run in f32
// at least. A resulting state is stored with d fastest, and a state stored so is read fastest.
#pragma once

#include <cstdint>

#include "weft/tensor.h"

namespace weft {

constexpr double default_direction_epsilon = 1e-5;
/// Its square is still an f32, so a direction of zeros changes nothing.
constexpr double min_direction_epsilon = 1e-18;

/// k, in f32 or f64.
Tensor unit_direction(const Tensor& direction, double epsilon = default_direction_epsilon);

/// A X for the delta operator A = I − beta k kᵀ. Beta broadcasts to (…).
Tensor delta_apply(const Tensor& state, const Tensor& direction, const Operand& beta,
                   double epsilon = default_direction_epsilon);
/// A's eigenvalue along k, 1 − beta. Its others are 1.
Tensor delta_eigenvalue(const Tensor& beta);
/// The determinant of X → A X on a state of d_v channels: (1 − beta) to the power d_v.
Tensor delta_determinant(const Tensor& beta, int64_t channels = 1);

/// A X + beta k vᵀ. Beta broadcasts to (…), and the value to (…, d_v).
Tensor delta_update(const Tensor& state, const Tensor& direction, const Operand& beta,
                    const Operand& value, double epsilon = default_direction_epsilon);
/// The same for controls (…, 1 + d_v), as delta_controls() gives them: beta, then v.
Tensor packed_delta_update(const Tensor& state, const Tensor& direction, const Tensor& controls,
                           double epsilon = default_direction_epsilon);

/// A projection to a few numbers: range · sigmoid(weight · x + bias).
struct ControlHead {
  Tensor weight;            ///< (outputs, d); undefined to leave the head out
  Tensor bias;              ///< (outputs), optional
  bool normalised = false;  ///< it reads RMSNorm(x) in place of x
  double range = 0;         ///< 0 for no sigmoid
};

struct DeltaControlOptions {
  ControlHead gate, value;
  Tensor gain;  ///< (d), optional: the RMS norm's
  double epsilon = 1e-5;
};

/// The gate's outputs and then the value's, in f32 or f64, from one pass over x (…, d).
Tensor delta_controls(const Tensor& x, const DeltaControlOptions& options);

}  // namespace weft
