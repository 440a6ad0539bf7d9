#include "weft/nn/delta.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/fail.h"
#include "weft/ops/creation.h"
#include "weft/ops/elementwise.h"
#include "weft/ops/layout.h"
#include "weft/ops/linear.h"
#include "weft/random.h"

namespace weft::nn {
namespace {

constexpr std::string_view layer = "DeltaResidual";
constexpr double gate_range = 2, value_range = 4, constant_value = 2;
constexpr int64_t widest_gate = 1 << 16;

double gate_bias_for(double beta) {
  const double share = std::clamp(beta / gate_range, 1e-6, 1 - 1e-6);
  return std::log(share / (1 - share));
}

// delta_controls() applies such a norm itself.
bool is_fused(const NormOptions& norm) {
  return norm.kind == NormKind::rms && !norm.bias.defined();
}

Tensor read_alone(const Tensor& input, ControlHead head, const NormOptions& norm) {
  if (head.normalised && is_fused(norm)) {
    return delta_controls(input, {.gate = head, .gain = norm.gain, .epsilon = norm.epsilon});
  }
  const bool normalises = std::exchange(head.normalised, false);
  return delta_controls(normalises ? normalize(input, norm) : input, {.gate = head});
}

}  // namespace

DeltaOptions DeltaOptions::checked() const {
  if (gate_width < 1 || gate_width > widest_gate) {
    fail<ArgumentError>(layer, "the gate's width must be from 1 to {}, not {}", widest_gate,
                        gate_width);
  }
  if (!(initial_beta >= 0 && initial_beta <= gate_range)) {
    fail<ArgumentError>(layer, "the initial beta must be from 0 to 2, not {}", initial_beta);
  }
  if (!(epsilon >= min_direction_epsilon && epsilon <= 1)) {
    fail<ArgumentError>(layer, "the direction's epsilon must be from {} to 1, not {}",
                        min_direction_epsilon, epsilon);
  }
  const bool maps_value = mapping == DeltaMapping::v_map;
  if (maps_value && value == DeltaValue::constant) {
    fail<ArgumentError>(layer, "v-map with a constant value would leave the sublayer unused");
  }
  DeltaOptions whole = *this;
  whole.value = value.value_or(maps_value ? DeltaValue::linear : DeltaValue::sigmoid);
  return whole;
}

Tensor DeltaTerms::beta() const { return select(controls, -1, 0); }
Tensor DeltaTerms::value() const { return slice(controls, -1, 1); }

DeltaResidual::DeltaResidual(int64_t width, int64_t channels, const DeltaOptions& options,
                             const Device& device)
    : channels_(channels), options_(options.checked()) {
  if (width < 1 || channels < 1) {
    fail<ArgumentError>(layer, "a state cannot be {} by {}", width, channels);
  }
  const double bound = 1 / std::sqrt(static_cast<double>(width));
  const auto new_matrix = [&](const Shape& shape) {
    return normal(shape, 0, bound / 2, DType::f32, device);
  };
  const auto new_bias = [&](int64_t size) {
    return uniform({size}, -bound, bound, DType::f32, device);
  };

  const bool has_hidden = options.gate == DeltaGate::two_layer;
  if (has_hidden) gate_hidden_weight = new_matrix({options.gate_width, width});
  if (has_hidden && options.gate_hidden_bias) gate_hidden_bias = new_bias(options.gate_width);
  gate_weight = new_matrix({1, has_hidden ? options.gate_width : width});
  gate_bias = full({1}, gate_bias_for(options.initial_beta), DType::f32, device);
  if (options_.value != DeltaValue::constant) value_weight = new_matrix({channels, width});
  if (options_.value == DeltaValue::sigmoid) value_bias = new_bias(channels);
  add_parameter("gate_hidden_weight", gate_hidden_weight);
  add_parameter("gate_hidden_bias", gate_hidden_bias);
  add_parameter("gate_weight", gate_weight);
  add_parameter("gate_bias", gate_bias);
  add_parameter("value_weight", value_weight);
  add_parameter("value_bias", value_bias);
  if (options.mapping == DeltaMapping::v_map) {
    add_child("direction", direction.emplace(new_matrix({width, width})));
  }
}

DeltaTerms DeltaResidual::terms(const Tensor& x, const Norm& norm, const Tensor& output) const {
  if (output.shape() != x.shape()) {
    fail<ShapeError>(layer, "the sublayer's input {} and output {} differ", x.shape(),
                     output.shape());
  }
  return {.direction = direction ? (*direction)(x, {.norm = &norm}) : output,
          .controls = controls(x, norm.options(), output),
          .epsilon = options_.epsilon};
}

Tensor DeltaResidual::controls(const Tensor& x, const NormOptions& norm,
                               const Tensor& output) const {
  const bool has_hidden = gate_hidden_weight.defined();
  const bool is_linear = options_.value == DeltaValue::linear;
  const ControlHead gate{gate_weight, gate_bias, !has_hidden, gate_range};
  const ControlHead value{value_weight, value_bias, is_linear && !direction,
                          is_linear ? 0 : value_range};
  if (value_weight.defined() && !has_hidden && !direction && is_fused(norm)) {
    return delta_controls(x, {gate, value, norm.gain, norm.epsilon});
  }

  const Tensor gate_input =
      has_hidden ? tanh(linear(x, gate_hidden_weight, {.norm = norm, .bias = gate_hidden_bias}))
                 : x;
  const Tensor beta = read_alone(gate_input, gate, norm);
  if (!value_weight.defined()) return pad(beta, {{.after = channels_}}, constant_value);
  return concat({beta, read_alone(direction ? output : x, value, norm)}, -1);
}

}  // namespace weft::nn
