// The delta residual of Deep Delta Learning, which takes the place of x + F(norm(x)).
#pragma once

#include <cstdint>
#include <optional>

#include "weft/nn/layers.h"
#include "weft/ops/delta.h"

namespace weft::nn {

// Below, x is the sublayer's input, c is norm(x), and F(c) is the sublayer's output.

enum class DeltaGate {
  linear,     ///< beta = 2 sigmoid(w · c + b)
  two_layer,  ///< beta = 2 sigmoid(w · tanh(W c) + b)
};

enum class DeltaValue {
  sigmoid,   ///< v = 4 sigmoid(W x + b), as in the authors' code
  linear,    ///< v = W c, as in the paper
  constant,  ///< v = 2
};

enum class DeltaMapping {
  k_map,  ///< F(c) is the direction
  v_map,  ///< the value reads F(c), and the direction is W c
};

struct DeltaOptions {
  DeltaGate gate = DeltaGate::linear;
  int64_t gate_width = 128;       ///< of the two-layer gate, up to 65,536
  bool gate_hidden_bias = false;  ///< gives its first layer a bias, as the paper does
  double initial_beta = 1;        ///< from 0 to 2: new gates scatter around it
  /// Default: sigmoid under k_map, and linear under v_map.
  std::optional<DeltaValue> value;
  DeltaMapping mapping = DeltaMapping::k_map;
  double epsilon = default_direction_epsilon;

  /// With `value` filled in. Throws ArgumentError for options that are not valid.
  DeltaOptions checked() const;
  bool operator==(const DeltaOptions&) const = default;
};

/// What one sublayer asks of the state.
struct DeltaTerms {
  Tensor k() const { return unit_direction(direction, epsilon); }  ///< (…, d)
  Tensor beta() const;                                             ///< (…)
  Tensor value() const;                                            ///< (…, d_v)
  /// X + beta k (v − kᵀ X)ᵀ, for a state X of (…, d, d_v), or of (…, d) if d_v is 1.
  Tensor apply(const Tensor& state) const {
    return packed_delta_update(state, direction, controls, epsilon);
  }

  Tensor direction;  ///< (…, d), of any length
  Tensor controls;   ///< (…, 1 + d_v): beta, then v
  double epsilon = default_direction_epsilon;
};

/// The gate and the value head of one sublayer.
class DeltaResidual : public Module {
 public:
  /// For a state of `width` × `channels`, in f32. Matrices start from N(0, 0.5 / √width).
  explicit DeltaResidual(int64_t width, int64_t channels = 1, const DeltaOptions& options = {},
                         const Device& device = Device::cpu());

  /// From the sublayer's input x (…, width), its norm, and its output F(norm(x)).
  DeltaTerms terms(const Tensor& x, const Norm& norm, const Tensor& output) const;
  /// The next x, where x is the whole state: d_v is 1.
  Tensor operator()(const Tensor& x, const Norm& norm, const Tensor& output) const {
    return terms(x, norm, output).apply(x);
  }

  // Those that the options do not need are undefined.
  Tensor gate_hidden_weight, gate_hidden_bias;  ///< (gate_width, width) and (gate_width)
  Tensor gate_weight, gate_bias;                ///< (1, width or gate_width) and (1)
  Tensor value_weight, value_bias;              ///< (d_v, width) and (d_v)
  std::optional<Linear> direction;              ///< under v_map

 private:
  Tensor controls(const Tensor& x, const NormOptions& norm, const Tensor& output) const;

  int64_t channels_;
  DeltaOptions options_;
};

}  // namespace weft::nn
