#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <typeinfo>

#include "core/fail.h"
#include "io/json.h"
#include "nn/network/format.h"
#include "weft/io/safetensors.h"
#include "weft/nn.h"

#if __has_include(<cxxabi.h>)
#include <cxxabi.h>
#endif

namespace weft::nn {
namespace network {
namespace {

std::string type_name(const Module& layer) {
  const char* const name = typeid(layer).name();
#if __has_include(<cxxabi.h>)
  const std::unique_ptr<char, void (*)(void*)> readable(
      abi::__cxa_demangle(name, nullptr, nullptr, nullptr), std::free);
  if (readable) return readable.get();
#endif
  return name;
}

/// A subclass may compute something else, so it does not count.
template <class L>
const L* exactly(const Module& layer) {
  return typeid(layer) == typeid(L) ? static_cast<const L*>(&layer) : nullptr;
}

/// Describes one layer that is not a Sequential.
class LayerWriter {
 public:
  LayerWriter(const Module& layer, std::string name) : layer_(layer), name_(std::move(name)) {}

  Json describe() {
    const bool known =
        as<Linear>("Linear") || as<Embedding>("Embedding") || as<Conv1d>("Conv1d") ||
        as<Conv2d>("Conv2d") || as<LayerNorm>("LayerNorm") || as<RMSNorm>("RMSNorm") ||
        as<GroupNorm>("GroupNorm") || as<BatchNorm>("BatchNorm") || as<MaxPool1d>("MaxPool1d") ||
        as<MaxPool2d>("MaxPool2d") || as<AvgPool1d>("AvgPool1d") || as<AvgPool2d>("AvgPool2d") ||
        as<ReLU>("ReLU") || as<LeakyReLU>("LeakyReLU") || as<ELU>("ELU") || as<GELU>("GELU") ||
        as<SiLU>("SiLU") || as<Sigmoid>("Sigmoid") || as<Tanh>("Tanh") || as<Softmax>("Softmax") ||
        as<Softplus>("Softplus") || as<Flatten>("Flatten") || as<Dropout>("Dropout");
    if (!known) refuse(message("a {} is not a standard layer", type_name(layer_)));
    return json_;
  }

  [[noreturn]] void refuse(std::string_view why) const {
    fail<UnsupportedError>("save_network", "layer {} cannot be saved: {}", name_, why);
  }

 private:
  template <class L>
  bool as(const char* type) {
    const L* const layer = exactly<L>(layer_);
    if (layer == nullptr) return false;
    json_.set("type", type);
    add_settings(*layer);
    return true;
  }

  void add_settings(const Module& /*has none*/) {}
  void add_settings(const Linear& layer) {
    if (layer.lora() != nullptr) refuse("it has an adapter, which merge_lora() folds in");
    json_.set("bias", layer.bias.defined());
  }
  template <class Size>
  void add_settings(const Conv<Size>& layer) {
    json_.set("bias", layer.bias.defined()).set("groups", layer.geometry().groups);
    add_extent("stride", layer.geometry().stride);
    add_extent("padding", layer.geometry().padding);
    add_extent("dilation", layer.geometry().dilation);
  }
  template <class Size>
  void add_settings(const Pool<Size>& layer) {
    add_extent("window", layer.window);
    add_extent("stride", layer.options.stride.value_or(layer.window));
    add_extent("padding", layer.options.padding);
  }
  void add_settings(const LayerNorm& layer) {
    add_settings(static_cast<const Norm&>(layer));
    json_.set("bias", layer.bias.defined());
  }
  void add_settings(const Norm& layer) {
    json_.set("weight", layer.weight.defined());
    add_number("epsilon", layer.options().epsilon);
  }
  void add_settings(const GroupNorm& layer) {
    json_.set("bias", layer.bias.defined()).set("groups", layer.groups());
    add_number("epsilon", layer.epsilon());
  }
  void add_settings(const BatchNorm& layer) {
    json_.set("bias", layer.bias.defined());
    add_number("epsilon", layer.epsilon());
    add_number("momentum", layer.momentum());
  }
  void add_settings(const LeakyReLU& layer) { add_number("slope", layer.slope); }
  void add_settings(const ELU& layer) { add_number("alpha", layer.alpha); }
  void add_settings(const GELU& layer) { json_.set("tanh", layer.form == GeluForm::tanh); }
  void add_settings(const Softmax& layer) { json_.set("axis", layer.axis); }
  void add_settings(const Flatten& layer) {
    json_.set("first", layer.first).set("last", layer.last);
  }
  void add_settings(const Dropout& layer) { add_number("rate", layer.rate()); }

  void add_number(const char* key, double value) {
    if (!std::isfinite(value)) refuse(message("its {} is {}", key, value));
    json_.set(key, value);
  }
  void add_extent(const char* key, int64_t size) {
    check_extent(key, size, max_extent<int64_t>);
    json_.set(key, size);
  }
  void add_extent(const char* key, Size2d size) {
    check_extent(key, std::max(size.height, size.width), max_extent<Size2d>);
    json_.set(key, Json::array({size.height, size.width}));
  }
  void check_extent(const char* key, int64_t size, int64_t limit) const {
    if (size > limit) refuse(message("its {} of {} is over the limit of {}", key, size, limit));
  }

  const Module& layer_;
  std::string name_;
  Json json_ = Json::object();
};

struct NetworkWriter {
  Json describe(const Sequential& network, const std::string& parent, int depth) {
    Json layers = Json::array();
    for (size_t index = 0; index < network.size(); ++index) {
      const Module& layer = network.at(index);
      const std::string name = layer_name(parent, index);
      LayerWriter writer(layer, name);
      if (++count > max_layers) writer.refuse(message("the limit is {} layers", max_layers));
      if (const auto* inner = exactly<Sequential>(layer)) {
        if (depth == max_nesting) writer.refuse(message("nesting is limited to {}", max_nesting));
        layers.push_back(
            Json::object({{"type", "Sequential"}, {"layers", describe(*inner, name, depth + 1)}}));
        continue;
      }
      layers.push_back(writer.describe());
      // By layer, so that a tensor which two of them share is written for both.
      for (const auto& [member, tensor] : state(layer)) {
        if (tensor.numel() == 0) writer.refuse(message("its {} is empty", member));
        tensors.emplace_back(message("{}.{}", name, member), tensor);
      }
    }
    return layers;
  }

  std::vector<std::pair<std::string, Tensor>> tensors;
  int count = 0;
};

}  // namespace
}  // namespace network

void save_network(const Sequential& network, const std::filesystem::path& path) {
  network::NetworkWriter writer;
  const Json description =
      Json::object({{"version", network::version}, {"layers", writer.describe(network, "", 0)}});
  save_safetensors(path, writer.tensors,
                   {{"format", "pt"}, {network::metadata_key, description.dump()}});
}

}  // namespace weft::nn
