// Convolutions, with channels first. Values start from U(-1 / √fan_in, 1 / √fan_in).
#pragma once

#include <cstdint>

#include "weft/nn/module.h"
#include "weft/ops/conv.h"

namespace weft::nn {

template <class Size>
struct ConvLayerOptions {
  Size stride = 1;
  Size padding = 0;  ///< zeros, on both sides
  Size dilation = 1;
  int64_t groups = 1;  ///< divides both counts of channels
  bool bias = true;
  DType dtype = DType::f32;
  Device device = Device::cpu();
};
using Conv1dLayerOptions = ConvLayerOptions<int64_t>;
using Conv2dLayerOptions = ConvLayerOptions<Size2d>;

/// What Conv1d and Conv2d share.
template <class Size>
class Conv : public Module {
 public:
  Conv(int64_t in, int64_t out, Size kernel, const ConvLayerOptions<Size>& options = {});

  Tensor operator()(const Tensor& x) const;
  /// The stride, padding, dilation and groups.
  const ConvOptions<Size>& geometry() const { return geometry_; }

  Tensor weight;  ///< (out, in / groups, kernel…)
  Tensor bias;    ///< (out); optional

 private:
  ConvOptions<Size> geometry_;
};

/// For x (N, in, L).
using Conv1d = Conv<int64_t>;
/// For x (N, in, H, W).
using Conv2d = Conv<Size2d>;

extern template class Conv<int64_t>;
extern template class Conv<Size2d>;

}  // namespace weft::nn
