// Gains start at 1 and biases at 0.
#pragma once

#include <cstdint>

#include "weft/nn/layers.h"

namespace weft::nn {

/// It never has a bias.
class RMSNorm : public Norm {
 public:
  explicit RMSNorm(int64_t width, const LayerOptions& options = {}, double epsilon = 1e-6);
  explicit RMSNorm(Tensor gain, double epsilon = 1e-6);
};

/// Normalises each group of channels of each example, for x (N, channels, …).
class GroupNorm : public Module {
 public:
  GroupNorm(int64_t groups, int64_t channels, const LayerOptions& options = {},
            double epsilon = 1e-5);

  Tensor operator()(const Tensor& x) const;
  int64_t groups() const { return groups_; }
  double epsilon() const { return epsilon_; }

  Tensor weight;  ///< (channels)
  Tensor bias;    ///< (channels); optional

 private:
  int64_t groups_;
  double epsilon_;
};

/// Normalises each channel of x (N, channels, …): by the batch's statistics in training mode, and
/// by the running ones in eval mode.
class BatchNorm : public Module {
 public:
  /// `momentum` is a batch's share in the running statistics.
  explicit BatchNorm(int64_t channels, const LayerOptions& options = {}, double epsilon = 1e-5,
                     double momentum = 0.1);

  /// In training mode it also updates the buffers in place, at each replay of a captured step too.
  Tensor operator()(const Tensor& x) const;
  double epsilon() const { return epsilon_; }
  double momentum() const { return momentum_; }

  Tensor weight;               ///< (channels)
  Tensor bias;                 ///< (channels); optional
  Tensor running_mean;         ///< (channels)
  Tensor running_var;          ///< (channels), unbiased
  Tensor num_batches_tracked;  ///< () i32

 private:
  void track(const Tensor& batch_mean, const Tensor& batch_variance, int64_t count) const;

  double epsilon_, momentum_;
};

}  // namespace weft::nn
