// Convolution (cross-correlation, as in PyTorch) and pooling, with channels first.
#pragma once

#include <cstdint>
#include <optional>

#include "weft/tensor.h"

namespace weft {

/// A height and a width; one number stands for both.
struct Size2d {
  Size2d(int64_t both) : height(both), width(both) {}
  Size2d(int64_t rows, int64_t columns) : height(rows), width(columns) {}

  int64_t height, width;
};

template <class Size>
struct ConvOptions {
  Tensor bias;  ///< (C_out)
  Size stride = 1;
  Size padding = 0;  ///< zeros, on both sides
  Size dilation = 1;
  int64_t groups = 1;
};
using Conv1dOptions = ConvOptions<int64_t>;
using Conv2dOptions = ConvOptions<Size2d>;

/// x is (N, C_in, L) and weight is (C_out, C_in / groups, K).
Tensor conv1d(const Tensor& x, const Tensor& weight, const Conv1dOptions& options = {});
/// x is (N, C_in, H, W) and weight is (C_out, C_in / groups, K_h, K_w).
Tensor conv2d(const Tensor& x, const Tensor& weight, const Conv2dOptions& options = {});

template <class Size>
struct PoolOptions {
  std::optional<Size> stride;  ///< default: the window's size
  Size padding = 0;            ///< at most half the window; an average counts it as zeros
};
using Pool1dOptions = PoolOptions<int64_t>;
using Pool2dOptions = PoolOptions<Size2d>;

/// Over the last axis, or the last two. The first maximum of a window takes its gradient.
Tensor max_pool1d(const Tensor& x, int64_t window, const Pool1dOptions& options = {});
Tensor max_pool2d(const Tensor& x, Size2d window, const Pool2dOptions& options = {});
Tensor avg_pool1d(const Tensor& x, int64_t window, const Pool1dOptions& options = {});
Tensor avg_pool2d(const Tensor& x, Size2d window, const Pool2dOptions& options = {});

}  // namespace weft
