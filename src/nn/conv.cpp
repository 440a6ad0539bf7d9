#include "weft/nn/conv.h"

#include <algorithm>
#include <cmath>

#include "nn/checks.h"
#include "weft/random.h"

namespace weft::nn {
namespace {

Shape axes_of(int64_t size) { return {size}; }
Shape axes_of(Size2d size) { return {size.height, size.width}; }

void check_at_least(std::string_view name, const Shape& sizes, int64_t least) {
  if (*std::min_element(sizes.begin(), sizes.end()) < least) {
    fail<ArgumentError>("Conv", "the {} must be at least {}, but is {}", name, least, sizes);
  }
}

}  // namespace

template <class Size>
Conv<Size>::Conv(int64_t in, int64_t out, Size kernel, const ConvLayerOptions<Size>& options)
    : geometry_{.stride = options.stride,
                .padding = options.padding,
                .dilation = options.dilation,
                .groups = options.groups} {
  check_split("Conv", in, "input channels", options.groups, "group(s)");
  check_split("Conv", out, "output channels", options.groups, "group(s)");
  check_at_least("kernel", axes_of(kernel), 1);
  check_at_least("stride", axes_of(options.stride), 1);
  check_at_least("padding", axes_of(options.padding), 0);
  check_at_least("dilation", axes_of(options.dilation), 1);

  Shape shape = axes_of(kernel);
  shape.insert(0, in / options.groups);
  const double bound = 1 / std::sqrt(static_cast<double>(shape.numel()));
  shape.insert(0, out);
  weight = uniform(shape, -bound, bound, options.dtype, options.device);
  if (options.bias) bias = uniform({out}, -bound, bound, options.dtype, options.device);
  add_parameter("weight", weight);
  add_parameter("bias", bias);
}

template <class Size>
Tensor Conv<Size>::operator()(const Tensor& x) const {
  ConvOptions<Size> options = geometry_;
  options.bias = bias;
  if constexpr (std::is_same_v<Size, Size2d>) {
    return conv2d(x, weight, options);
  } else {
    return conv1d(x, weight, options);
  }
}

template class Conv<int64_t>;
template class Conv<Size2d>;

}  // namespace weft::nn
