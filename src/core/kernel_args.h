// What each kernel of a back end computes.
//
// Ops check arguments and allocate results, so a kernel may assume that its tensors are on its
// device, have the shapes given here and are not empty. Unless a comment says otherwise:
//  - inputs have any strides, and any floating dtype, each its own;
//  - outputs are contiguous, of any floating dtype, and overlap no input;
//  - sums run in f32 (f64 if the output is f64), in an order that depends on the shapes alone;
//  - a quantized tensor appears only where a comment allows it, as whole rows of a contiguous
//    matrix (view::check_whole_rows);
//  - a field that is marked optional may be an undefined Tensor.
// A dtype that the device lacks throws UnsupportedError.
#pragma once

#include "weft/activation.h"
#include "weft/tensor.h"

namespace weft {

/// `spread` is the sum of squared differences from the mean, and is accurate for any mean.
enum class Reduction { sum, sum_of_squares, max, min, argmax, argmin, product, spread };

/// Reduces the middle axis. Integers work too. NaN wins a max or min; ties take the lowest index.
struct ReduceArgs {
  Reduction reduction;
  Tensor x;          // (outer, n, inner)
  Tensor out;        // (outer, inner); i32 for argmax and argmin
  double scale = 1;  // multiplies floating sums
};

/// Normalisation of rows: layer norm, or RMS norm when `centred` is false.
struct RowNorm {
  Tensor gain;  // (n), optional
  Tensor bias;  // (n), optional
  double epsilon = 1e-5;
  bool centred = true;
};

struct NormArgs {
  Tensor x;  // (rows, n)
  RowNorm norm;
  Tensor out;  // (rows, n), any strides; may be the same view as x
};

struct NormBackwardArgs {
  Tensor x;       // (rows, n)
  RowNorm norm;   // its bias is read for `out` alone
  Tensor d_out;   // (rows, n)
  Tensor addend;  // (rows, n), optional: added to d_x
  Tensor d_x;     // (rows, n)
  Tensor d_gain;  // (n), optional
  Tensor d_bias;  // (n), optional
  Tensor out;     // (rows, n), optional: the norm's result, computed again
};

/// z = norm(a) · b + bias, then out = activation(z) + residual.
/// b may be the transpose of a quantized matrix (N, K), with a batch of 1. Where b is f16 or
/// quantized, a GPU may round a, and b's values, to f16. Where it is quantized, any device may
/// round a to 16-bit integers in blocks.
struct MatmulArgs {
  Tensor a;                       // (batch, M, K)
  Tensor b;                       // (batch, K, N)
  Tensor out;                     // (batch, M, N); its rows may be padded
  const RowNorm* norm = nullptr;  // over K; only when batch is 1
  Tensor bias;                    // (N), optional
  Activation activation = Activation::none;
  Tensor residual;        // (batch, M, N), optional; may be the same view as out
  Tensor pre_activation;  // optional output that receives z; has out's strides
  /// b has 2 N columns, and out = activation(z's first N) * z's last N. There is then no bias,
  /// residual or pre_activation.
  bool gated = false;
};

struct DequantizeArgs {
  Tensor x;    // (rows, n), quantized
  Tensor out;  // (rows, n)
};

/// Rotary position embedding. Pair i of a head turns by the angle 2π · phase / 2³², where
/// phase = position · turns[i] mod 2³², which stays exact at any position. (a, b) becomes
/// scale · (a cos − b sin, a sin + b cos). Columns from 2 · pairs on are left as they are.
struct Rotation {
  Tensor turns;              // (pairs) u32, contiguous; undefined for no rotation
  bool interleaved = false;  // pair i is columns (2 i, 2 i + 1), and otherwise (i, i + pairs)
  double scale = 1;
};

struct RopeArgs {
  Tensor x;                 // (B, T, H, D)
  Tensor positions;         // (B, T) i32, any strides
  bool adds_index = false;  // token t's position is positions[b, t] + t
  Rotation rotation;
  int64_t rotated_heads;   // the heads after these are copied
  bool backwards = false;  // turns the other way, which is the op's derivative
  Tensor out;              // (B, T, H, D)
};

/// A row of nothing but -inf gives zeros (-inf for `log`).
struct SoftmaxArgs {
  Tensor x;    // (rows, n)
  Tensor out;  // (rows, n)
  bool log = false;
};

/// losses[r] = -log softmax(logits[r])[targets[r]]. A negative target gives no loss or gradient.
struct CrossEntropyArgs {
  Tensor logits;    // (rows, V)
  Tensor targets;   // (rows) i32, contiguous; clamped below V
  Tensor losses;    // (rows)
  Tensor d_logits;  // optional: scale * (softmax - one hot); logits' strides, may be the same view
  Tensor scale;     // one element; needed with d_logits
};

/// out[i] = table[ids[i]] + addend[i]. Without an addend, integer dtypes work too.
struct GatherRowsArgs {
  Tensor table;   // (V, C); may be quantized
  Tensor ids;     // (n) i32, contiguous; clamped into the table
  Tensor addend;  // (n, C), optional
  Tensor out;     // (n, C)
};

/// table[ids[i]] += rows[i], in a fixed order.
struct ScatterAddRowsArgs {
  Tensor rows;   // (n, C)
  Tensor ids;    // (n) i32, contiguous; those outside the table are skipped
  Tensor table;  // (V, C), contiguous, updated in place
};

/// Which elements are dropped; philox.h defines the draw. Kept ones are divided by 1 - rate.
struct DropoutMask {
  Tensor key;  // (4) u32, or (6) with a first block and row; contiguous; undefined for no dropout
  double rate = 0;
};

/// out = dropout(x) + residual.
struct DropoutArgs {
  Tensor x;  // (n), contiguous
  DropoutMask mask;
  Tensor residual;  // (n), contiguous, optional
  Tensor out;       // (n)
};

/// softmax(scale * q kᵀ) v. Query head h reads key head h / (H / H_kv). Under `causal`, query t
/// sees the keys up to t + S - T. A query that sees no key gives zeros, and a log_sum_exp of 0.
struct AttentionArgs {
  Tensor q;         // (B, T, H, D)
  Tensor k, v;      // (B, S, H_kv, D)
  Tensor key_mask;  // (B, S) i32, optional: 0 hides a key
  bool causal = false;
  double scale = 1;
  DropoutMask dropout;  // on the probabilities
  Tensor out;           // (B, T, H, D)
  Tensor log_sum_exp;   // (B, H, T) f32 (f64 with an f64 out), optional output
};

struct AttentionBackwardArgs {
  AttentionArgs forward;  // as it ran, with log_sum_exp
  Tensor d_out;           // (B, T, H, D)
  Tensor d_q, d_k, d_v;  // shaped as q, k and v; last stride 1; may be disjoint views of one tensor
};

/// Writes k and v to the cache at each sequence's positions lengths[b] + t, then attends causally
/// over the cache. Position p of sequence b is slot page_table[b, p / page_size] * page_size +
/// p % page_size, clamped into the cache. The lengths are left alone.
struct CachedAttentionArgs {
  Tensor q;             // (B, T, H, D)
  Tensor k, v;          // (B, T, H_kv, D)
  Tensor keys, values;  // (H_kv, slots, D), contiguous, of one dtype, updated in place
  Tensor page_table;    // (B, pages) i32, contiguous
  Tensor lengths;       // (B) i32, contiguous: tokens cached before this call
  int64_t page_size;    // a multiple of 64
  int64_t max_length;   // at least every lengths[b] + T, in all replays too; sizes the launch
  double scale = 1;
  Tensor out;         // (B, T, H, D)
  Rotation rotation;  // of q and k, first, at those positions
};

/// One row of SampleArgs::settings. The defaults switch each filter off.
struct SamplerSettings {
  float temperature = 0;  // greedy below 1e-6
  float top_k = 0;
  float top_p = 1;
  float min_p = 0;
  float typical_p = 1;
  float repetition_penalty = 1;
  float unused[2] = {};
};

/// Picks a token for each row. In order: the penalty (a seen token's logit is divided by it if
/// positive, else multiplied), temperature, top-k, top-p, min-p and typical-p, each over what the
/// last one left, renormalised. Top-p and typical-p keep the shortest prefix of their order whose
/// mass reaches p; every order breaks ties by lowest id; NaN counts as -inf. The draw is a race: id
/// i has the time e / its probability, for the exponential e = -log(1 - (w + 0.5) / 2³²) of the
/// word w = philox(i / 4, 0, key)[i % 4], and the least time wins. Unlike a walk along the
/// cumulative probabilities, that seldom changes when logits are rounded differently, as in another
/// batch. Greedy takes the largest penalised logit, and reports its share of their full softmax.
struct SampleArgs {
  Tensor logits;    // (B, V) f32, contiguous
  Tensor settings;  // (B, 8) f32, contiguous
  Tensor keys;      // (B, 4) u32, contiguous; word 2 is incremented in place
  Tensor seen;      // (B, V) i32, contiguous, optional: nonzero if seen; the pick is set to 1
  Tensor tokens;    // (B) i32 output
  Tensor details;   // (B, 4) f32 output: id, probability, raw logit, raw log-softmax
};

enum class Distribution { uniform, normal };

/// out = shift + scale * draw, from [0, 1) or N(0, 1); philox.h defines the draw.
struct RandomArgs {
  Distribution distribution;
  Tensor key;  // (4) u32, contiguous
  double shift = 0;
  double scale = 1;
  Tensor out;  // (n)
};

/// One AdamW update in place, by PyTorch's formula. All tensors are contiguous, with n elements
/// of one dtype (f32, or f64 on the CPU), apart from `step` and `half_copy`.
struct AdamWArgs {
  Tensor parameters, gradients, first_moment, second_moment;
  /// (4) of the parameters' dtype: learning rate; factor on the gradients (clipping and
  /// unscaling); the count of updates, this one included; 0 to skip the update, else 1.
  Tensor step;
  double beta1, beta2, epsilon, weight_decay;
  Tensor half_copy;  // (n) f16, optional: receives the new parameters
};

}  // namespace weft
