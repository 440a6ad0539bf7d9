// The library's layers, which weft/nn/layers.py makes into Python modules.
#include "weft/nn.h"

#include "binding.h"
#include "nn/restore.h"
#include "weft/autograd.h"

namespace weft::python {
namespace {

/// Any layer of one input, with a weight and perhaps a bias.
struct WeightedLayer {
  std::shared_ptr<nn::Module> module;
  UnaryFunction call;
  Tensor* weight;
  Tensor* bias = nullptr;
};

template <class L, class... Args>
WeightedLayer make_layer(const Args&... arguments) {
  const auto module = std::make_shared<L>(arguments...);
  WeightedLayer layer{module, [module](const Tensor& x) { return (*module)(x); }, &module->weight};
  if constexpr (requires { module->bias; }) layer.bias = &module->bias;
  return layer;
}

void replace_parameter(Tensor* member, const Tensor& value) {
  if (member == nullptr || !member->defined()) {
    fail<ArgumentError>("layer", "it was made without that parameter");
  }
  if (value.shape() != member->shape()) {
    fail<ShapeError>("layer", "the parameter is {}, not {}", member->shape(), value.shape());
  }
  if (!is_leaf(value)) fail<ArgumentError>("layer", "a parameter must be a leaf; detach it");
  if (requires_grad(*member) && is_floating(value.dtype())) set_requires_grad(value);
  *member = value;
}

template <class Size>
void bind_conv_layer(nb::module_& module, const char* name) {
  module.def(
      name,
      [](int64_t in, int64_t out, Size kernel, Size stride, Size padding, Size dilation,
         int64_t groups, const nn::LayerOptions& made) {
        return make_layer<nn::Conv<Size>>(
            in, out, kernel,
            nn::ConvLayerOptions<Size>{stride, padding, dilation, groups, made.bias, made.dtype,
                                       made.device});
      },
      no_gil);
}

const Family layers_family("layers", [](nb::module_& module) {
  using Options = nn::LayerOptions;
  nb::class_<Options>(module, "Options").def(nb::init<bool, DType, Device>());
  nb::class_<WeightedLayer>(module, "Layer")
      .def(
          "__call__", [](const WeightedLayer& layer, const Tensor& x) { return layer.call(x); },
          no_gil)
      .def_prop_ro("module", [](const WeightedLayer& layer) { return layer.module.get(); })
      .def_prop_ro("weight", [](const WeightedLayer& layer) -> Tensor { return *layer.weight; })
      .def_prop_ro("bias",
                   [](const WeightedLayer& layer) {
                     return layer.bias == nullptr ? std::nullopt : or_none(*layer.bias);
                   })
      .def("set_weight",
           [](WeightedLayer& to, const Tensor& x) { replace_parameter(to.weight, x); })
      .def("set_bias", [](WeightedLayer& to, const Tensor& x) { replace_parameter(to.bias, x); });
  module.def("linear", make_layer<nn::Linear, int64_t, int64_t, Options>, no_gil);
  module.def("embedding", make_layer<nn::Embedding, int64_t, int64_t, Options>, no_gil);
  module.def("layer_norm", make_layer<nn::LayerNorm, int64_t, Options, double>, no_gil);
  module.def("rms_norm", make_layer<nn::RMSNorm, int64_t, Options, double>, no_gil);
  module.def("group_norm", make_layer<nn::GroupNorm, int64_t, int64_t, Options, double>, no_gil);
  module.def("batch_norm", make_layer<nn::BatchNorm, int64_t, Options, double, double>, no_gil);
  bind_conv_layer<int64_t>(module, "conv1d");
  bind_conv_layer<Size2d>(module, "conv2d");

  using Attention = nn::MultiheadAttention;
  nb::class_<Attention, nn::Module>(module, "MultiheadAttention")
      .def("__init__",
           [](Attention* self, int64_t width, int64_t heads, bool causal, double dropout,
              int64_t kv_heads, const Options& made) {
             new (self) Attention(width, heads,
                                  {causal, dropout, kv_heads, made.bias, made.dtype, made.device});
           })
      .def(
          "__call__",
          [](const Attention& layer, const Tensor& x, const MaybeTensor& context,
             const MaybeTensor& key_mask) {
            return layer(x, {or_undefined(context), or_undefined(key_mask)});
          },
          "x"_a, "context"_a.none(), "key_mask"_a.none(), no_gil);
  module.def(
      "restore",
      [](const TensorPairs& targets, const TensorPairs& saved) {
        nn::restore("load_state_dict", as_named(targets), as_named(saved));
      },
      no_gil);
});

const Family init_family("init", [](nb::module_& module) {
  module.def("constant", nn::init::constant, "weight"_a, "value"_a, no_gil);
  module.def("normal", nn::init::normal, "weight"_a, "mean"_a = 0.0, "std"_a = 1.0, no_gil);
  module.def("uniform", nn::init::uniform, "weight"_a, "low"_a = 0.0, "high"_a = 1.0, no_gil);
  module.def("he_normal", nn::init::he_normal, "weight"_a, "slope"_a = 0.0, no_gil);
  module.def("he_uniform", nn::init::he_uniform, "weight"_a, "slope"_a = 0.0, no_gil);
  module.def("xavier_normal", nn::init::xavier_normal, "weight"_a, "gain"_a = 1.0, no_gil);
  module.def("xavier_uniform", nn::init::xavier_uniform, "weight"_a, "gain"_a = 1.0, no_gil);
});

}  // namespace

void bind_module(nb::module_& module) {
  nb::class_<nn::Module>(module, "Module")
      .def("parameters", [](const nn::Module& self) { return as_pairs(self.named_parameters()); })
      .def("buffers", [](const nn::Module& self) { return as_pairs(self.named_buffers()); })
      .def("train", &nn::Module::train)
      .def("is_training", &nn::Module::is_training);
}

}  // namespace weft::python
