#include <algorithm>
#include <set>

#include "core/fail.h"
#include "io/json.h"
#include "nn/network/format.h"
#include "nn/restore.h"
#include "weft/io/safetensors.h"
#include "weft/nn.h"
#include "weft/random.h"

namespace weft::nn {
namespace network {
namespace {

/// One layer's settings and tensors. Sizes come from the tensors, so the file bounds them.
class SavedLayer {
 public:
  SavedLayer(Json json, std::string name, const Safetensors& file, const NetworkOptions& options)
      : json_(std::move(json)), name_(std::move(name)), file_(file), options_(options) {}

  const std::string& name() const { return name_; }

  Json setting(const char* key) {
    read_.insert(key);
    return json_[key];
  }
  double number(const char* key) { return setting(key).as<double>(); }
  bool flag(const char* key) { return setting(key).as<bool>(); }

  template <class Size>
  Size extent(const char* key, int64_t least) {
    const auto bounded = [&](const Json& json) {
      const auto size = json.as<int64_t>();
      if (size < least || size > max_extent<Size>) {
        json.reject(message("must be from {} to {}, not {}", least, max_extent<Size>, size));
      }
      return size;
    };
    const Json json = setting(key);
    if constexpr (std::is_same_v<Size, Size2d>) {
      if (json.items().size() != 2) json.reject("must be a height and a width");
      return {bounded(json.items()[0]), bounded(json.items()[1])};
    } else {
      return bounded(json);
    }
  }

  /// A setting that changes the maths is never ignored.
  void refuse_other_settings() const {
    for (const auto& [key, value] : json_.members()) {
      if (!read_.contains(key)) json_[key].reject("is not a setting of this layer");
    }
  }

  const TensorInfo& tensor(const char* member, int rank) const {
    const std::string full = message("{}.{}", name_, member);
    const TensorInfo* const info = file_.find(full);
    if (info == nullptr) fail<FormatError>(file_.name(), "'{}' is missing", full);
    if (info->shape.rank() != rank || info->shape.numel() == 0 || !is_floating(info->dtype)) {
      fail<FormatError>(file_.name(),
                        "'{}' is {} {}, but must be floating, of rank {}, and not empty", full,
                        info->dtype, info->shape, rank);
    }
    return *info;
  }
  DType dtype_of(const TensorInfo& info) const { return options_.dtype.value_or(info.dtype); }
  /// Room for the tensor.
  Tensor blank(const char* member, int rank) const {
    const TensorInfo& info = tensor(member, rank);
    return Tensor::empty(info.shape, dtype_of(info));
  }
  /// For a vector whose setting of the same name says whether it is there.
  Tensor optional_blank(const char* member) { return flag(member) ? blank(member, 1) : Tensor(); }

 private:
  Json json_;
  std::string name_;
  const Safetensors& file_;
  const NetworkOptions& options_;
  std::set<std::string> read_;
};

template <class Size>
void add_conv(Sequential& net, SavedLayer& saved) {
  constexpr bool planar = std::is_same_v<Size, Size2d>;
  const TensorInfo& weight = saved.tensor("weight", planar ? 4 : 3);
  const int64_t groups = saved.setting("groups").as<int32_t>();
  Size kernel = weight.shape[2];
  if constexpr (planar) kernel.width = weight.shape[3];
  net.add<Conv<Size>>(Shape{weight.shape[1], groups}.numel(), weight.shape[0], kernel,
                      ConvLayerOptions<Size>{.stride = saved.extent<Size>("stride", 1),
                                             .padding = saved.extent<Size>("padding", 0),
                                             .dilation = saved.extent<Size>("dilation", 1),
                                             .groups = groups,
                                             .bias = saved.flag("bias"),
                                             .dtype = saved.dtype_of(weight)});
}

template <class L, class Size>
void add_pool(Sequential& net, SavedLayer& saved) {
  net.add<L>(saved.extent<Size>("window", 1),
             PoolOptions<Size>{saved.extent<Size>("stride", 1), saved.extent<Size>("padding", 0)});
}

void add_group_norm(Sequential& net, SavedLayer& saved) {
  const TensorInfo& gain = saved.tensor("weight", 1);
  net.add<GroupNorm>(saved.setting("groups").as<int64_t>(), gain.shape[0],
                     LayerOptions{saved.flag("bias"), saved.dtype_of(gain)},
                     saved.number("epsilon"));
}

void add_batch_norm(Sequential& net, SavedLayer& saved) {
  const TensorInfo& gain = saved.tensor("weight", 1);
  net.add<BatchNorm>(gain.shape[0], LayerOptions{saved.flag("bias"), saved.dtype_of(gain)},
                     saved.number("epsilon"), saved.number("momentum"));
}

template <class L>
void add_plain(Sequential& net, SavedLayer& /*saved*/) {
  net.add<L>();
}

struct LayerKind {
  std::string_view type;
  void (*add)(Sequential& net, SavedLayer& saved);
};

constexpr LayerKind layer_kinds[] = {
    {"Linear",
     [](Sequential& net, SavedLayer& saved) {
       net.add<Linear>(saved.blank("weight", 2), saved.optional_blank("bias"));
     }},
    {"Embedding",
     [](Sequential& net, SavedLayer& saved) { net.add<Embedding>(saved.blank("weight", 2)); }},
    {"Conv1d", add_conv<int64_t>},
    {"Conv2d", add_conv<Size2d>},
    {"LayerNorm",
     [](Sequential& net, SavedLayer& saved) {
       net.add<LayerNorm>(saved.optional_blank("weight"), saved.optional_blank("bias"),
                          saved.number("epsilon"));
     }},
    {"RMSNorm",
     [](Sequential& net, SavedLayer& saved) {
       net.add<RMSNorm>(saved.optional_blank("weight"), saved.number("epsilon"));
     }},
    {"GroupNorm", add_group_norm},
    {"BatchNorm", add_batch_norm},
    {"MaxPool1d", add_pool<MaxPool1d, int64_t>},
    {"MaxPool2d", add_pool<MaxPool2d, Size2d>},
    {"AvgPool1d", add_pool<AvgPool1d, int64_t>},
    {"AvgPool2d", add_pool<AvgPool2d, Size2d>},
    {"ReLU", add_plain<ReLU>},
    {"LeakyReLU",
     [](Sequential& net, SavedLayer& saved) { net.add<LeakyReLU>(saved.number("slope")); }},
    {"ELU", [](Sequential& net, SavedLayer& saved) { net.add<ELU>(saved.number("alpha")); }},
    {"GELU",
     [](Sequential& net, SavedLayer& saved) {
       net.add<GELU>(saved.flag("tanh") ? GeluForm::tanh : GeluForm::exact);
     }},
    {"SiLU", add_plain<SiLU>},
    {"Sigmoid", add_plain<Sigmoid>},
    {"Tanh", add_plain<Tanh>},
    {"Softmax",
     [](Sequential& net, SavedLayer& saved) { net.add<Softmax>(saved.setting("axis").as<int>()); }},
    {"Softplus", add_plain<Softplus>},
    {"Flatten",
     [](Sequential& net, SavedLayer& saved) {
       net.add<Flatten>(saved.setting("first").as<int>(), saved.setting("last").as<int>());
     }},
    {"Dropout", [](Sequential& net, SavedLayer& saved) { net.add<Dropout>(saved.number("rate")); }},
};

/// Makes the layers on the CPU, with arbitrary weights.
struct NetworkReader {
  void add_layers(Sequential& net, const Json& layers, const std::string& parent, int depth) {
    if (depth > max_nesting) layers.reject(message("is nested more than {} deep", max_nesting));
    for (const Json& json : layers.items()) {
      if (++count > max_layers) layers.reject(message("passes the limit of {} layers", max_layers));
      SavedLayer saved(json, layer_name(parent, net.size()), file, options);
      if (const auto type = saved.setting("type").as<std::string>(); type == "Sequential") {
        const auto inner = std::make_shared<Sequential>();
        add_layers(*inner, saved.setting("layers"), saved.name(), depth + 1);
        net.add(inner);
      } else {
        add_layer(net, type, saved);
      }
      saved.refuse_other_settings();
    }
  }

  void add_layer(Sequential& net, const std::string& type, SavedLayer& saved) const {
    const auto* const kind = std::ranges::find(layer_kinds, type, &LayerKind::type);
    if (kind == std::end(layer_kinds)) {
      fail<UnsupportedError>(file.name(), "layer {} is a '{}', which Weft lacks", saved.name(),
                             type);
    }
    try {
      kind->add(net, saved);
    } catch (const FormatError&) {
      throw;
    } catch (const InputError& error) {
      fail<FormatError>(file.name(), "layer {}: {}", saved.name(), error.what());
    }
  }

  const Safetensors& file;
  const NetworkOptions& options;
  int count = 0;
};

Json read_description(const Safetensors& file) {
  const auto found = file.metadata().find(metadata_key);
  if (found == file.metadata().end()) {
    fail<FormatError>(file.name(), "it holds weights but no layers; save_network writes both");
  }
  if (found->second.size() > max_description_bytes) {
    fail<FormatError>(file.name(), "its description of the layers is over the limit of {}",
                      format_bytes(max_description_bytes));
  }
  Json description = Json::parse(found->second, file.name());
  if (const auto saved = description["version"].as<int64_t>(); saved != version) {
    fail<UnsupportedError>(file.name(), "the network has version {}, and this Weft reads {}", saved,
                           version);
  }
  return description;
}

}  // namespace
}  // namespace network

std::unique_ptr<Sequential> load_network(const std::shared_ptr<const ByteSource>& source,
                                         const NetworkOptions& options) {
  if (!source) fail<ArgumentError>("load_network", "the source is null");
  if (options.dtype && !is_floating(*options.dtype)) {
    fail<ArgumentError>("load_network", "the dtype must be floating, not {}", *options.dtype);
  }
  const Safetensors file(source);
  auto net = std::make_unique<Sequential>();
  // New convolutions draw weights, which must not move the caller's stream of random numbers.
  const GeneratorScope own_stream{Generator(0)};
  network::NetworkReader{file, options}.add_layers(*net, network::read_description(file)["layers"],
                                                   "", 0);
  restore(*net, file);
  net->to(options.device);
  net->eval();
  return net;
}

std::unique_ptr<Sequential> load_network(const std::filesystem::path& path,
                                         const NetworkOptions& options) {
  return load_network(ByteSource::from_file(path), options);
}

}  // namespace weft::nn
