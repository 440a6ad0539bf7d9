// The gate and value heads of the delta update.
#include <cmath>

#include "core/delta_kernel_args.h"
#include "ops/norm.h"
#include "weft/ops/delta.h"
#include "weft/ops/linear.h"

namespace weft {

using namespace ops;

namespace {

constexpr std::string_view op = "delta_controls";

// Inputs and saved tensors: x and the gain, then each head's weight and bias.
constexpr int weight_input(int head) { return input_gain + 1 + 2 * head; }
constexpr int bias_input(int head) { return weight_input(head) + 1; }
constexpr int control_inputs = weight_input(2), saved_slopes = control_inputs;

/// DeltaControlOptions without the tensors, as a backward rule may hold them.
class Heads {
 public:
  explicit Heads(const DeltaControlOptions& options)
      : forms_{{{.normalised = options.gate.normalised, .range = options.gate.range},
                {.normalised = options.value.normalised, .range = options.value.range}}},
        epsilon_(options.epsilon) {}

  DeltaControlsArgs arguments(const Tensors& inputs) const {
    DeltaControlsArgs args{as_rows(inputs[input_x]), forms_, inputs[input_gain], epsilon_};
    for (int head = 0; head < 2; ++head) {
      args.heads[head].weight = inputs[weight_input(head)];
      args.heads[head].bias = inputs[bias_input(head)];
    }
    return args;
  }

  Tensor composite(const Tensors& inputs) const {
    const Tensor x = widened(inputs[input_x]);
    Tensors outputs;
    for (int head = 0; head < 2; ++head) {
      const Tensor &weight = inputs[weight_input(head)], &bias = inputs[bias_input(head)];
      if (!weight.defined()) continue;
      const ControlRows& form = forms_[head];
      Tensor z = matmul(form.normalised ? rms_norm(x, inputs[input_gain], epsilon_) : x,
                        transpose(widened(weight)));
      if (bias.defined()) z = z + bias;
      outputs.push_back(form.range == 0 ? z : form.range * sigmoid(z));
    }
    return cast(concat(outputs, -1), x.dtype());
  }

 private:
  std::array<ControlRows, 2> forms_;
  double epsilon_;
};

void give_parameter_gradients(Backward& pass, const DeltaControlsBackwardArgs& args) {
  const int64_t width = args.forward.x.size(1);
  const Tensor d_vectors = view::narrow(args.d_parameters, 1, 0, width);
  const Tensor d_biases = view::select(args.d_parameters, 1, width);
  int64_t first = 0;
  for (int head = 0; head < 2; ++head) {
    const int64_t count = args.forward.heads[head].outputs();
    pass.give(weight_input(head), view::narrow(d_vectors, 0, first, count));
    pass.give(bias_input(head), view::narrow(d_biases, 0, first, count));
    first += count;
  }
  pass.give(input_gain, view::select(d_vectors, 0, first));
}

void controls_backward(Backward& pass, const Heads& heads) {
  if (Backward::is_differentiated()) {
    return pass.give_through(control_inputs,
                             [&](const Tensors& inputs) { return heads.composite(inputs); });
  }
  Tensors inputs;
  bool wants_parameters = false;
  for (int input = 0; input < control_inputs; ++input) {
    inputs.push_back(pass.saved(input));
    wants_parameters |= input != input_x && pass.wants(input);
  }
  const Tensor& x = inputs[input_x];
  DeltaControlsBackwardArgs args{heads.arguments(inputs), as_rows(pass.gradient())};
  args.forward.slopes = pass.saved(saved_slopes);
  const Tensor d_x = pass.wants(input_x) ? empty_like(x) : Tensor();
  if (d_x.defined()) {
    args.d_x = as_rows(d_x);
    args.addend = as_rows(pass.take_pending(input_x));
  }
  if (wants_parameters) {
    args.d_parameters =
        Tensor::empty({args.d_out.size(1) + 1, x.size(-1) + 4}, args.d_out.dtype(), x.device());
  }
  backend_of(x).delta_controls_backward(args);
  pass.give(input_x, d_x);
  if (wants_parameters) give_parameter_gradients(pass, args);
}

/// Returns its number of outputs.
int64_t check_head(std::string_view name, const ControlHead& head, const Tensor& x) {
  const Tensor& weight = head.weight;
  if (!weight.defined()) {
    if (head.bias.defined()) fail<ArgumentError>(op, "the {} has a bias but no weight", name);
    return 0;
  }
  if (weight.rank() != 2 || weight.size(0) == 0) {
    fail<ShapeError>(op, "the {}'s weight must be a matrix with rows, not {}", name,
                     weight.shape());
  }
  check_optional(op, message("the {}'s weight", name), weight, {weight.size(0), x.size(-1)}, x);
  check_optional(op, message("the {}'s bias", name), head.bias, {weight.size(0)}, x);
  if (!std::isfinite(head.range)) fail<ArgumentError>(op, "the {}'s range is not finite", name);
  return weight.size(0);
}

}  // namespace

Tensor delta_controls(const Tensor& x, const DeltaControlOptions& options) {
  check_norm(op, x, {.gain = options.gain, .epsilon = options.epsilon});
  const auto& [gate, value, gain, epsilon] = options;
  Shape shape = x.shape();
  shape[-1] = check_head("gate", gate, x) + check_head("value", value, x);
  if (shape[-1] == 0) fail<ArgumentError>(op, "there must be a gate or a value");

  const Tensors inputs = {x, gain, gate.weight, gate.bias, value.weight, value.bias};
  const Heads heads(options);
  if (x.numel() == 0 || any_tangent(x, gain, gate.weight, gate.bias, value.weight, value.bias)) {
    return heads.composite(inputs);
  }
  Tensor result = Tensor::empty(shape, compute_dtype(x.dtype()), x.device());
  DeltaControlsArgs args = heads.arguments(inputs);
  args.out = as_rows(result);
  if (any_tracked(x, gain, gate.weight, gate.bias, value.weight, value.bias)) {
    args.slopes = Tensor::empty({args.out.size(0), shape[-1], 4}, result.dtype(), x.device());
  }
  backend_of(x).delta_controls(args);
  if (!args.slopes.defined()) return result;

  autograd::Rule rule{op, inputs, inputs,
                      [heads](Backward& pass) { controls_backward(pass, heads); }};
  rule.saved.push_back(args.slopes);
  return record(std::move(result), std::move(rule));
}

}  // namespace weft
