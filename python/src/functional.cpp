// The ops that networks are made of.
#include "binding.h"
#include "weft/ops.h"

namespace weft::python {
namespace {

LossReduction parse_reduction(std::string_view name) {
  if (name == "mean") return LossReduction::mean;
  if (name == "sum") return LossReduction::sum;
  if (name == "none") return LossReduction::none;
  fail<ArgumentError>("loss", "the reduction must be mean, sum or none, not '{}'", name);
}

void bind_activations(nb::module_& module) {
  constexpr Row<Tensor(const Tensor&)> plain[] = {
      {"relu", relu},
      {"gelu", gelu},
      {"gelu_tanh", gelu_tanh},
      {"silu", silu},
      {"sigmoid", sigmoid},
      {"softplus", softplus},
      {"gelu_quick", gelu_quick},
      {"hardsigmoid", hard_sigmoid},
      {"hardswish", hard_swish},
      {"step", step},
  };
  for (const auto& [name, function] : plain) module.def(name, function, "x"_a, no_gil);
  module.def("leaky_relu", leaky_relu, "x"_a, "slope"_a = 0.01, no_gil);
  module.def("elu", elu, "x"_a, "alpha"_a = 1.0, no_gil);
  module.def("softmax", softmax, "x"_a, "axis"_a = -1, no_gil);
  module.def("log_softmax", log_softmax, "x"_a, "axis"_a = -1, no_gil);
}

void bind_gated_products(nb::module_& module) {
  static constexpr Row<Tensor(const Tensor&, const Tensor&)> products[] = {
      {"glu", glu},
      {"reglu", reglu},
      {"geglu", geglu},
      {"geglu_erf", geglu_erf},
      {"geglu_quick", geglu_quick},
      {"swiglu", swiglu},
  };
  for (const auto& row : products) {
    const auto of_halves = [&row](const Tensor& x, int axis) {
      if (row.function == swiglu && axis == -1) return gate(x);  // its gradient takes fewer passes
      const int64_t half = x.size(axis) / 2;
      if (2 * half != x.size(axis)) {
        fail<ShapeError>(row.name, "axis {} of {} does not split into halves", axis, x.shape());
      }
      const std::vector<Tensor> halves = split_sizes(x, {half, half}, axis);
      // PyTorch's glu has its gate second.
      return row.function == glu ? glu(halves[1], halves[0]) : row.function(halves[0], halves[1]);
    };
    module.def(row.name, row.function, "gate"_a, "value"_a, no_gil);
    module.def(row.name, of_halves, "x"_a, "axis"_a = -1, no_gil);
  }
}

void bind_losses(nb::module_& module) {
  static constexpr Row<Tensor(const Tensor&, const Tensor&, LossReduction)> losses[] = {
      {"cross_entropy", cross_entropy},
      {"mse_loss", mse_loss},
      {"binary_cross_entropy", binary_cross_entropy},
      {"binary_cross_entropy_with_logits", binary_cross_entropy_with_logits},
  };
  for (const auto& row : losses) {
    module.def(
        row.name,
        [&row](const Tensor& outputs, const Tensor& targets, std::string_view reduction) {
          return row.function(outputs, targets, parse_reduction(reduction));
        },
        "outputs"_a, "targets"_a, "reduction"_a = "mean", no_gil);
  }
}

template <class Size>
void bind_convolution(nb::module_& module, const char* name,
                      Tensor (*convolve)(const Tensor&, const Tensor&, const ConvOptions<Size>&)) {
  module.def(
      name,
      [convolve](const Tensor& x, const Tensor& weight, const MaybeTensor& bias, Size stride,
                 Size padding, Size dilation, int64_t groups) {
        return convolve(x, weight, {or_undefined(bias), stride, padding, dilation, groups});
      },
      "x"_a, "weight"_a, "bias"_a = nb::none(), "stride"_a = 1, "padding"_a = 0, "dilation"_a = 1,
      "groups"_a = 1, no_gil);
}

template <class Size>
void bind_pool(nb::module_& module, const char* name,
               Tensor (*pool)(const Tensor&, Size, const PoolOptions<Size>&)) {
  module.def(
      name,
      [pool](const Tensor& x, Size window, std::optional<Size> stride, Size padding) {
        return pool(x, window, {stride, padding});
      },
      "x"_a, "window"_a, "stride"_a = nb::none(), "padding"_a = 0, no_gil);
}

void bind_transformer_ops(nb::module_& module) {
  module.def(
      "linear",
      [](const Tensor& x, const Tensor& weight, const MaybeTensor& bias) {
        return linear(x, weight, {.bias = or_undefined(bias)});
      },
      "x"_a, "weight"_a, "bias"_a = nb::none(), no_gil);
  module.def(
      "embedding", [](const Tensor& ids, const Tensor& table) { return embedding(table, ids); },
      "ids"_a, "table"_a, no_gil);
  module.def(
      "layer_norm",
      [](const Tensor& x, const MaybeTensor& weight, const MaybeTensor& bias, double eps) {
        return layer_norm(x, or_undefined(weight), or_undefined(bias), eps);
      },
      "x"_a, "weight"_a = nb::none(), "bias"_a = nb::none(), "eps"_a = 1e-5, no_gil);
  module.def(
      "rms_norm",
      [](const Tensor& x, const MaybeTensor& weight, double eps) {
        return rms_norm(x, or_undefined(weight), eps);
      },
      "x"_a, "weight"_a = nb::none(), "eps"_a = 1e-6, no_gil);
  module.def(
      "dropout", [](const Tensor& x, double rate) { return dropout(x, rate); }, "x"_a,
      "rate"_a = 0.5, no_gil);
  module.def(
      "attention",
      [](const Tensor& q, const Tensor& k, const Tensor& v, bool causal,
         const MaybeTensor& key_mask, std::optional<double> scale, double dropout) {
        return attention(q, k, v, {causal, or_undefined(key_mask), scale, dropout});
      },
      "q"_a, "k"_a, "v"_a, nb::kw_only(), "causal"_a = false, "key_mask"_a = nb::none(),
      "scale"_a = nb::none(), "dropout"_a = 0.0, no_gil,
      "q is (B, T, H, D); k and v are (B, S, H_kv, D).");
  module.def(
      "rope",
      [](const Tensor& x, const Tensor& positions, double base, bool interleaved) {
        const RopeLayout layout = interleaved ? RopeLayout::interleaved : RopeLayout::halves;
        return rope(x, positions,
                    make_rope({.size = x.size(-1), .base = base, .layout = layout}, x.device()));
      },
      "x"_a, "positions"_a, nb::kw_only(), "base"_a = 10000.0, "interleaved"_a = false, no_gil,
      "Turns the heads of x (B, T, H, D) by their positions, (B, T) or (T).");
  module.def("delta_update", delta_update, "state"_a, "direction"_a, "beta"_a, "value"_a,
             "eps"_a = default_direction_epsilon, no_gil);
}

const Family functional_family("functional", [](nb::module_& module) {
  bind_activations(module);
  bind_gated_products(module);
  bind_losses(module);
  bind_transformer_ops(module);
  bind_convolution(module, "conv1d", conv1d);
  bind_convolution(module, "conv2d", conv2d);
  bind_pool(module, "max_pool1d", max_pool1d);
  bind_pool(module, "max_pool2d", max_pool2d);
  bind_pool(module, "avg_pool1d", avg_pool1d);
  bind_pool(module, "avg_pool2d", avg_pool2d);
});

}  // namespace
}  // namespace weft::python
