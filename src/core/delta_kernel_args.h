// The kernels of Deep Delta Learning. The rules at the top of kernel_args.h hold here too.
#pragma once

#include <array>

#include "weft/tensor.h"

namespace weft {

/// For each row, with k = direction / √(|direction|² + epsilon²) and controls = (beta, v):
/// out[j] = state[j] + beta · (v[j] − k · state[j]) · k.
struct DeltaUpdateArgs {
  Tensor state;      // (rows, channels, n)
  Tensor direction;  // (rows, n)
  Tensor controls;   // (rows, 1 + channels)
  double epsilon;
  Tensor out;  // shaped as state
};

struct DeltaUpdateBackwardArgs {
  DeltaUpdateArgs forward;  // its out is not read
  Tensor d_out;             // shaped as state
  Tensor d_state, d_direction, d_controls;
};

/// z = weight · x + bias, where x is RMS-normalised first if `normalised`. The head gives
/// range · sigmoid(z), or z itself if the range is 0.
struct ControlRows {
  Tensor weight;  // (outputs, n); undefined for no head
  Tensor bias;    // (outputs), optional
  bool normalised = false;
  double range = 0;

  int64_t outputs() const { return weight.defined() ? weight.size(0) : 0; }
};

/// The outputs of two heads, side by side: M in all.
struct DeltaControlsArgs {
  Tensor x;  // (rows, n)
  std::array<ControlRows, 2> heads;
  Tensor gain;  // (n), optional: the norm's
  double epsilon;
  Tensor out;  // (rows, M)
  /// (rows, M, 4), an optional output for backward. With s the output's slope in z, and r the
  /// norm's factor (1 without it), it holds s, s r, s r² (z − bias) / n (0 without the norm), and
  /// 0.
  Tensor slopes;
};

struct DeltaControlsBackwardArgs {
  DeltaControlsArgs forward;  // as it ran, with slopes; its out and biases are not read
  Tensor d_out;               // (rows, M)
  Tensor addend;              // (rows, n), optional: added to d_x
  Tensor d_x;                 // (rows, n), optional
  /// (M + 1, n + 4), optional. Row m holds the gradient of that output's weights, and then of its
  /// bias. The last row holds the gain's.
  Tensor d_parameters;
};

/// Where the inputs of earlier tokens are kept; PagedHistory has the layout.
struct ConvHistory {
  Tensor inputs;      // (pages, depth, in, n), contiguous, updated in place; undefined for none
  Tensor page_table;  // (B, pages) i32, contiguous; clamped into the inputs
  Tensor lengths;     // (B) i32, contiguous
  int64_t page_size = 0;
};

/// out[b, t, o] = addend[b, t, o] + Σ weight[o, c, s] * x[b, t − (taps − 1 − s), c], elementwise
/// along n. Tokens before the first come from the history, or are zeros.
struct ShortConvArgs {
  Tensor x;                // (B, T, in, n)
  Tensor weight;           // (out, in, taps, n), contiguous, f32 (f64 with an f64 out)
  bool backwards = false;  // reads x[b, t + (taps − 1 − s), c], which is the op's derivative
  ConvHistory history;     // not with `backwards`; its depth is at least taps − 1
  Tensor addend;           // shaped as out, optional
  Tensor out;              // (B, T, out, n)
};

struct ShortConvWeightsArgs {
  Tensor x;         // (B, T, in, n)
  Tensor d_out;     // (B, T, out, n)
  Tensor d_weight;  // (out, in, taps, n), f32 or f64
};

}  // namespace weft
