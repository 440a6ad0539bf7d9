#include "weft/nn/norms.h"

#include "nn/checks.h"
#include "weft/autograd.h"
#include "weft/ops/creation.h"
#include "weft/ops/elementwise.h"
#include "weft/ops/in_place.h"
#include "weft/ops/layout.h"
#include "weft/ops/reduce.h"

namespace weft::nn {
namespace {

Tensor new_gain(int64_t width, const LayerOptions& options) {
  return ones({width}, options.dtype, options.device);
}

Tensor new_bias(int64_t width, const LayerOptions& options) {
  return options.bias ? zeros({width}, options.dtype, options.device) : Tensor();
}

double checked_epsilon(std::string_view layer, double epsilon) {
  check_share(layer, "epsilon", epsilon);
  return epsilon;
}

/// x (N, C, …) as (N, C, positions), in at least f32: statistics overflow f16.
Tensor by_channel(std::string_view layer, const Tensor& x, int64_t channels) {
  if (x.rank() < 2 || x.size(1) != channels) {
    fail<ShapeError>(layer, "x must be (N, {}, …), not {}", channels, x.shape());
  }
  if (!is_floating(x.dtype())) fail<ArgumentError>(layer, "x must be floating, not {}", x.dtype());
  Shape positions = x.shape();
  positions.erase(0);
  positions.erase(0);
  return reshape(cast(x, promote(x.dtype(), DType::f32)), {x.size(0), channels, positions.numel()});
}

/// y (N, C, positions) · gain (C) + shift (C), in the shape and dtype of `like`.
Tensor affine(const Tensor& y, const Tensor& gain, const Tensor& shift, const Tensor& like) {
  const Tensor column = unsqueeze(gain, 1);
  const Tensor result = shift.defined() ? multiply_add(y, column, unsqueeze(shift, 1)) : y * column;
  return cast(reshape(result, like.shape()), like.dtype());
}

}  // namespace

RMSNorm::RMSNorm(int64_t width, const LayerOptions& options, double epsilon)
    : RMSNorm(new_gain(width, options), epsilon) {}

RMSNorm::RMSNorm(Tensor gain, double epsilon)
    : Norm({.gain = std::move(gain), .epsilon = epsilon, .kind = NormKind::rms}) {}

GroupNorm::GroupNorm(int64_t groups, int64_t channels, const LayerOptions& options, double epsilon)
    : weight(new_gain(channels, options)),
      bias(new_bias(channels, options)),
      groups_(groups),
      epsilon_(checked_epsilon("GroupNorm", epsilon)) {
  check_split("GroupNorm", channels, "channels", groups, "group(s)");
  add_parameter("weight", weight);
  add_parameter("bias", bias);
}

Tensor GroupNorm::operator()(const Tensor& x) const {
  const Tensor channels = by_channel("GroupNorm", x, weight.size(0));
  const int64_t group_size = channels.size(1) / groups_ * channels.size(2);
  const Tensor y =
      layer_norm(reshape(channels, {x.size(0), groups_, group_size}), {}, {}, epsilon_);
  return affine(reshape(y, channels.shape()), weight, bias, x);
}

BatchNorm::BatchNorm(int64_t channels, const LayerOptions& options, double epsilon, double momentum)
    : weight(new_gain(channels, options)),
      bias(new_bias(channels, options)),
      running_mean(zeros({channels}, promote(options.dtype, DType::f32), options.device)),
      running_var(ones_like(running_mean)),
      num_batches_tracked(zeros({}, DType::i32, options.device)),
      epsilon_(checked_epsilon("BatchNorm", epsilon)),
      momentum_(momentum) {
  check_share("BatchNorm", "momentum", momentum);
  add_parameter("weight", weight);
  add_parameter("bias", bias);
  add_buffer("running_mean", running_mean);
  add_buffer("running_var", running_var);
  add_buffer("num_batches_tracked", num_batches_tracked);
}

void BatchNorm::track(const Tensor& batch_mean, const Tensor& batch_variance, int64_t count) const {
  // An overflow in mixed precision skips one update, and must not spoil the statistics for good.
  const Tensor is_usable = isfinite(batch_variance);
  const auto blend = [&](const Tensor& running, const Tensor& fresh, double share) {
    assign(running, where(is_usable, multiply_add(running, 1 - momentum_, fresh * share), running));
  };
  const auto n = static_cast<double>(count);
  blend(running_mean, batch_mean, momentum_);
  blend(running_var, batch_variance, momentum_ * n / (n - 1));
  num_batches_tracked += 1;
}

Tensor BatchNorm::operator()(const Tensor& x) const {
  const Tensor channels = by_channel("BatchNorm", x, weight.size(0));
  const int64_t count = channels.size(0) * channels.size(2);
  if (is_training() && count < 2) {
    fail<ShapeError>("BatchNorm", "training needs more than one value a channel, but x is {}",
                     x.shape());
  }
  const Tensor centre = is_training() ? mean(channels, {0, 2}) : running_mean;
  const Tensor centred = channels - unsqueeze(centre, 1);
  const Tensor variance = is_training() ? mean(square(centred), {0, 2}) : running_var;
  if (is_training() && !is_recomputing()) track(detach(centre), detach(variance), count);
  return affine(centred, weight * rsqrt(variance + epsilon_), bias, x);
}

}  // namespace weft::nn
