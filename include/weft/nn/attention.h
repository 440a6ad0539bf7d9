#pragma once

#include <cstdint>
#include <optional>

#include "weft/nn/layers.h"

namespace weft::nn {

struct MultiheadAttentionOptions {
  bool causal = false;
  double dropout = 0;               ///< on the probabilities, in training mode
  std::optional<int64_t> kv_heads;  ///< divides the heads; default: as many as they
  bool bias = true;
  DType dtype = DType::f32;
  Device device = Device::cpu();
};

struct AttentionCall {
  Tensor context;   ///< (B, S, width): gives the keys and values in place of x
  Tensor key_mask;  ///< (B, S): 0 hides a key
};

/// Projects x (B, T, width) to queries, keys and values, attends, and projects the heads back.
class MultiheadAttention : public Module {
 public:
  /// The names and the initial distributions of the parameters are PyTorch's.
  MultiheadAttention(int64_t width, int64_t heads, const MultiheadAttentionOptions& options = {});

  Tensor operator()(const Tensor& x, const AttentionCall& call = {}) const;

  Tensor in_proj_weight;  ///< (rows, width): the queries' rows, the keys', then the values'
  Tensor in_proj_bias;    ///< (rows); optional
  Linear out_proj;

 private:
  /// (B, T, count, D), for `count` of the projection's heads from `first`.
  Tensor project(const Tensor& x, int64_t first, int64_t count) const;

  int64_t heads_, kv_heads_;
  bool causal_;
  double dropout_;
};

}  // namespace weft::nn
