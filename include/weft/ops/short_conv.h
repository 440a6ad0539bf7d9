#pragma once

#include <cstdint>

#include "weft/tensor.h"

namespace weft {

/// One site's inputs at the last positions of each page. Position p of sequence b is at
/// inputs[page_table[b, p / page_size], p % depth], so a whole page carries all that the next
/// needs.
///
/// A step reads the positions just before lengths[b], taking those below 0 as zeros. It must then
/// store its own last `depth` positions in every page that it touches.
struct PagedHistory {
  static constexpr int64_t depth = 4;

  Tensor inputs;      ///< (pages, depth, width) f32, contiguous; arbitrary until written
  Tensor page_table;  ///< as in PagedKv
  Tensor lengths;
  int64_t page_size = 64;
};

/// A causal convolution over tokens that mixes the channels of each feature, and no two features:
///
///     y[b, t, i, o] = Σ weight[i, o, c, s] · x[b, t − (taps − 1) + s, i, c]   over c and s
///
/// for x (B, T, d, in) and weight (d, out, in, taps), with up to 16 taps and zeros before the first
/// token. The result (B, T, d, out) is stored with d fastest, and an x stored so is read fastest.
Tensor short_conv(const Tensor& x, const Tensor& weight);

/// The same for tokens that continue a history of width d × in, to which they are added. It takes
/// up to depth + 1 taps, and leaves the lengths alone. Not differentiable.
Tensor cached_short_conv(const Tensor& x, const Tensor& weight, const PagedHistory& history);

}  // namespace weft
