// Convolution and pooling, composed from windows, products and reductions.
#include "weft/ops/conv.h"

#include <algorithm>
#include <limits>

#include "ops/shared.h"
#include "weft/ops/creation.h"
#include "weft/ops/linear.h"
#include "weft/ops/reduce.h"

namespace weft {

using namespace ops;

namespace {

struct Windows {
  Size2d size, stride, padding, dilation = 1;
};

void check_axis(std::string_view op, int64_t length, int64_t size, int64_t stride, int64_t padding,
                int64_t dilation) {
  if (std::min({size, stride, dilation}) <= 0 || padding < 0 || padding > INT32_MAX) {
    fail<ArgumentError>(op, "window {}, stride {}, dilation {} or padding {} is out of range", size,
                        stride, dilation, padding);
  }
  const int64_t padded = length + 2 * padding;
  if (padded == 0 || size - 1 > (padded - 1) / dilation) {
    fail<ShapeError>(op, "a window of {} with dilation {} does not fit a padded size of {}", size,
                     dilation, padded);
  }
}

/// (…, H, W) as (…, H_out, W_out, K_h, K_w).
Tensor windows_of(std::string_view op, const Tensor& x, const Windows& windows, double border) {
  const auto& [size, stride, padding, dilation] = windows;
  check_axis(op, x.size(-2), size.height, stride.height, padding.height, dilation.height);
  check_axis(op, x.size(-1), size.width, stride.width, padding.width, dilation.width);
  const Tensor padded =
      padding.height + padding.width == 0
          ? x
          : pad(x, {{padding.height, padding.height}, {padding.width, padding.width}}, border);
  const Tensor rows = unfold(padded, -2, size.height, stride.height, dilation.height);
  return unfold(rows, -2, size.width, stride.width, dilation.width);
}

void check_convolution(std::string_view op, int rank, const Tensor& x, const Tensor& weight,
                       const Tensor& bias, int64_t groups) {
  check_floating(op, "x", x);
  check_floating(op, "the weight", weight);
  check_device(op, x, weight);
  if (x.rank() != rank || weight.rank() != rank) {
    fail<ShapeError>(op, "x and the weight need {} axes: {} and {}", rank, x.shape(),
                     weight.shape());
  }
  if (groups <= 0 || weight.size(0) % groups != 0 || x.size(1) % groups != 0 ||
      x.size(1) / groups != weight.size(1)) {
    fail<ShapeError>(op, "the channels of x {} and weight {} do not fit {} group(s)", x.shape(),
                     weight.shape(), groups);
  }
  check_optional(op, "the bias", bias, {weight.size(0)}, x);
}

Tensor convolve(std::string_view op, const Tensor& x, const Tensor& weight,
                const Conv2dOptions& options) {
  const Tensor windows = windows_of(
      op, x, {{weight.size(2), weight.size(3)}, options.stride, options.padding, options.dilation},
      0);
  const Shape shape = {x.size(0), weight.size(0), windows.size(2), windows.size(3)};
  const int64_t groups = options.groups;
  const int64_t taps = weight.size(1) * weight.size(2) * weight.size(3);
  const Tensor columns =
      reshape(permute(windows, {0, 1, 4, 5, 2, 3}), {shape[0], groups, taps, shape[2] * shape[3]});
  const Tensor filters = reshape(weight, {groups, shape[1] / groups, taps});
  const Tensor y = reshape(matmul(filters, columns), shape);
  return options.bias.defined() ? y + reshape(options.bias, {shape[1], 1, 1}) : y;
}

/// (…, H, W) as (…, H_out, W_out, taps).
Tensor pool_windows(std::string_view op, const Tensor& x, Size2d size, const Pool2dOptions& options,
                    double border) {
  check_floating(op, "x", x);
  if (x.rank() < 2) fail<ShapeError>(op, "{} has too few axes", x.shape());
  const Size2d padding = options.padding;
  if (padding.height > size.height / 2 || padding.width > size.width / 2) {
    fail<ArgumentError>(op, "the padding is more than half the window");
  }
  return flatten(windows_of(op, x, {size, options.stride.value_or(size), padding}, border), -2);
}

Tensor max_pool(std::string_view op, const Tensor& x, Size2d size, const Pool2dOptions& options) {
  const Tensor taps = pool_windows(op, x, size, options, -std::numeric_limits<double>::infinity());
  if (!any_tracked(x)) return max(taps, -1);
  const Tensor is_first = argmax(taps, -1, true) == arange(taps.size(-1), DType::i32, x.device());
  return sum(where(is_first, taps, 0), -1);
}

Tensor avg_pool(std::string_view op, const Tensor& x, Size2d size, const Pool2dOptions& options) {
  return mean(pool_windows(op, x, size, options, 0), -1);
}

/// Pools the last axis as an image of one row.
Tensor pool_row(decltype(max_pool) pool, std::string_view op, const Tensor& x, int64_t window,
                const Pool1dOptions& options) {
  checked_axis(op, x.shape(), -1);
  const Pool2dOptions image{Size2d(1, options.stride.value_or(window)), {0, options.padding}};
  return squeeze(pool(op, unsqueeze(x, -2), {1, window}, image), -2);
}

}  // namespace

Tensor conv1d(const Tensor& x, const Tensor& weight, const Conv1dOptions& options) {
  check_convolution("conv1d", 3, x, weight, options.bias, options.groups);
  const Conv2dOptions image{.bias = options.bias,
                            .stride = {1, options.stride},
                            .padding = {0, options.padding},
                            .dilation = {1, options.dilation},
                            .groups = options.groups};
  return squeeze(convolve("conv1d", unsqueeze(x, 2), unsqueeze(weight, 2), image), 2);
}

Tensor conv2d(const Tensor& x, const Tensor& weight, const Conv2dOptions& options) {
  check_convolution("conv2d", 4, x, weight, options.bias, options.groups);
  return convolve("conv2d", x, weight, options);
}

Tensor max_pool1d(const Tensor& x, int64_t window, const Pool1dOptions& options) {
  return pool_row(max_pool, "max_pool1d", x, window, options);
}

Tensor max_pool2d(const Tensor& x, Size2d window, const Pool2dOptions& options) {
  return max_pool("max_pool2d", x, window, options);
}

Tensor avg_pool1d(const Tensor& x, int64_t window, const Pool1dOptions& options) {
  return pool_row(avg_pool, "avg_pool1d", x, window, options);
}

Tensor avg_pool2d(const Tensor& x, Size2d window, const Pool2dOptions& options) {
  return avg_pool("avg_pool2d", x, window, options);
}

}  // namespace weft
