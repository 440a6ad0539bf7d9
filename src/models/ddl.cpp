#include "weft/models/ddl.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "models/common.h"
#include "models/ddl_state.h"
#include "models/sublayers.h"
#include "weft/autograd.h"
#include "weft/ops/creation.h"
#include "weft/ops/dropout.h"
#include "weft/ops/layout.h"

namespace weft {
namespace {

constexpr const char* body_prefix = "model.";
constexpr double embedding_deviation = 0.02;
// The backbone draws from stream 0, and a trainer's dropout from those after it.
constexpr uint32_t own_layers_stream = UINT32_MAX;
constexpr SublayerKind sublayer_kinds[] = {SublayerKind::attention, SublayerKind::mlp};

double matrix_deviation(const DdlConfig& config) { return 0.5 / std::sqrt(config.width); }
double output_deviation(const DdlConfig& config) {
  return matrix_deviation(config) / std::sqrt(config.layers);
}

AttentionSpec attention_spec(const DdlConfig& config) {
  return {.width = config.width,
          .heads = config.heads,
          .kv_heads = config.heads,
          .head_size = config.width / config.heads,
          .qk_norm = QkNorm::after_rope,
          .norm_epsilon = config.norm_epsilon,
          .deviation = matrix_deviation(config),
          .output_deviation = output_deviation(config)};
}

MlpSpec mlp_spec(const DdlConfig& config) {
  return {.width = config.width,
          .inner_width = config.inner_width,
          .deviation = matrix_deviation(config),
          .output_deviation = output_deviation(config)};
}

nn::RMSNorm make_norm(const WeightSource& weights, const std::string& path,
                      const DdlConfig& config) {
  return make_rms_norm(weights, path, config.width, config.norm_epsilon);
}

Tensor with_dropout(const Tensor& x, double rate) { return rate > 0 ? dropout(x, rate) : x; }

bool draws_its_own(const std::string& parameter) {
  return parameter.find("_delta.") != std::string::npos ||
         parameter.find("compress.") != std::string::npos || parameter.starts_with("expand.");
}

// Layers that draw their own values take the memory that the config asks for, which may be
// thousands of times a damaged file's size. So a load ends at the first that the file lacks.
void check_stored(const WeightSource& weights, const WeightSpec& spec) {
  const auto* stored = dynamic_cast<const StoredWeights*>(&weights);
  if (stored == nullptr) return;
  const TensorInfo* info = stored->find(spec.name);
  if (info == nullptr || info->shape != spec.shape) stored->get(spec);  // which throws
}

}  // namespace

/// Measures each update of a pass.
struct Ddl::Probe {
  void add(const Tensor& before, const Tensor& after, const nn::DeltaTerms& terms) {
    measurements.emplace_back(before, after, terms, previous_k);
    previous_k = terms.k();
  }

  std::vector<nn::DeltaMeasurement> measurements;
  Tensor previous_k;
};

/// What an expanded state needs outside the blocks.
struct Ddl::Ends {
  std::optional<Expander> expander;
  std::optional<Compressor> read_out;
  std::vector<int64_t> history_widths;
};

class Ddl::Block : public nn::Module {
 public:
  Block(const Ddl& model, int64_t index, const std::string& path, const WeightSource& weights)
      : attention(attention_spec(model.config_), model.rope_, index, path + ".self_attn", weights),
        mlp(mlp_spec(model.config_), path + ".mlp", weights),
        model_(model),
        norms_{make_norm(weights, path + ".input_layernorm", model.config_),
               make_norm(weights, path + ".post_attention_layernorm", model.config_)} {
    add_child("input_layernorm", norms_[0]);
    add_child("self_attn", attention);
    add_child("post_attention_layernorm", norms_[1]);
    add_child("mlp", mlp);
    const DdlConfig& config = model.config_;
    const DdlVariant& variant = ddl_variant(config.variant);
    if (variant.compression != Compression::none) {
      add_child("compress",
                compressor_.emplace(config, weights.device(), 2, model.ends_->history_widths));
    }
    for (int i = 0; variant.has_delta && i < 2; ++i) {
      add_child(message("{}_delta", to_string(sublayer_kinds[i])),
                deltas_[i].emplace(config.width, config.channels, config.delta, weights.device()));
    }
  }

  /// The state is (B, T, d, d_v) if there is a compressor, and otherwise (B, T, d).
  Tensor forward(Tensor state, const ForwardOptions& pass, Probe* probe = nullptr) const {
    const double rate = probe == nullptr && drops_out(*this, pass) ? model_.config_.dropout : 0;
    if (!deltas_[0]) return add_sublayer(1, add_sublayer(0, state, pass, rate), pass, rate);
    const Tensor compression = compressor_ ? compressor_->folded() : Tensor();
    for (int i = 0; i < 2; ++i) {
      const Tensor x = compressor_ ? (*compressor_)(state, compression, i, pass) : state;
      const Tensor output = with_dropout(sublayer(i, x, pass, {.attention_dropout = rate}), rate);
      const nn::DeltaTerms terms = deltas_[i]->terms(x, norms_[i], output);
      const Tensor before = compressor_ ? state : unsqueeze(state, -1);
      const Tensor after = model_.update(before, terms);
      if (after.shape() != before.shape()) {
        fail<ShapeError>(model_.architecture(), "update() made a state of {} into {}",
                         before.shape(), after.shape());
      }
      if (probe != nullptr) probe->add(before, after, terms);
      state = compressor_ ? after : squeeze(after, -1);
    }
    return state;
  }

  RotaryAttention attention;
  GatedMlp mlp;

 private:
  Tensor sublayer(int i, const Tensor& x, const ForwardOptions& pass, SublayerCall call) const {
    call.norm = &norms_[i];
    return i == 0 ? attention(x, pass, call) : mlp(x, call);
  }

  Tensor add_sublayer(int i, const Tensor& x, const ForwardOptions& pass, double rate) const {
    if (rate == 0) return sublayer(i, x, pass, {.residual = x});
    return dropout(sublayer(i, x, pass, {.dtype = x.dtype(), .attention_dropout = rate}), rate, x);
  }

  const Ddl& model_;
  nn::RMSNorm norms_[2];
  std::optional<Compressor> compressor_;
  std::optional<nn::DeltaResidual> deltas_[2];
};

std::string_view to_string(SublayerKind kind) {
  return kind == SublayerKind::attention ? "attention" : "mlp";
}

Ddl::Ddl(const DdlConfig& config, const Device& device, uint64_t seed)
    : Ddl(config, RandomWeights(seed, device), seed) {}

Ddl::Ddl(const DdlConfig& config, const StoredWeights& weights) : Ddl(config, weights, 0) {
  // The layers that drew their own values now take the file's.
  for (const auto& [name, parameter] : named_parameters()) {
    if (!draws_its_own(name)) continue;
    const Tensor stored = weights.get({name, parameter.shape()});
    const bool is_large = name.ends_with(".direction.weight") && !is_quantized(stored.dtype());
    set_data(parameter, is_large ? stored : cast(stored, DType::f32));
  }
}

Ddl::Ddl(const DdlConfig& config, const WeightSource& backbone, uint64_t seed)
    : config_(config.checked()),
      rope_(
          make_rope({.size = rotary_size(config_), .base = config_.rope_base}, backbone.device())),
      tokens_(backbone.get(
          {"embed_tokens.weight", {config.vocab_size, config.width}, 0, embedding_deviation})),
      ends_(std::make_unique<Ends>()),
      final_norm_(make_norm(backbone, "norm", config)),
      head_(tokens_.weight) {
  const Device& device = backbone.device();
  const GeneratorScope own_layers(Generator(seed, device, own_layers_stream));
  const bool is_expanded = ddl_variant(config.variant).compression != Compression::none;
  add_buffer("rope_turns", rope_.turns);
  add_child("embed_tokens", tokens_);
  if (ddl_variant(config.variant).convolves_embeddings) {
    check_stored(backbone, {"expand.weight", {config.width, config_.channels, config_.taps}});
  }
  if (is_expanded) {
    add_child("expand", ends_->expander.emplace(config_, device, ends_->history_widths));
  }
  for (int64_t i = 0; i < config.layers; ++i) {
    const std::string path = message("layers.{}", i);
    add_child(path, *blocks_.emplace_back(std::make_unique<Block>(*this, i, path, backbone)));
    for (const auto& [name, parameter] : blocks_.back()->named_parameters()) {
      if (draws_its_own(name))
        check_stored(backbone, {message("{}.{}", path, name), parameter.shape()});
    }
  }
  if (is_expanded) {
    add_child("compress", ends_->read_out.emplace(config_, device, 1, ends_->history_widths));
  }
  add_child("norm", final_norm_);
  add_child("lm_head", head_);
}

Ddl::~Ddl() = default;

Tensor Ddl::first_state(const Tensor& ids, const ForwardOptions& pass, bool drops) const {
  const Tensor embeddings = with_dropout(tokens_(ids), drops ? config_.dropout : 0);
  return ends_->expander ? (*ends_->expander)(embeddings, pass) : embeddings;
}

Tensor Ddl::read_out(const Tensor& state, const ForwardOptions& pass) const {
  const std::optional<Compressor>& compressor = ends_->read_out;
  return compressor ? (*compressor)(state, compressor->folded(), 0, pass) : state;
}

Tensor Ddl::run_blocks(const Tensor& ids, const ForwardOptions& options) const {
  std::vector<Tensor>* hidden = options.trace.hidden_states;
  if (hidden != nullptr && options.cache != nullptr && ends_->read_out &&
      ends_->read_out->has_history()) {
    fail<UnsupportedError>(architecture(), "a cache keeps no history for hidden states");
  }
  Tensor state = first_state(ids, options, drops_out(*this, options));
  for (const auto& block : blocks_) {
    if (hidden != nullptr) hidden->push_back(read_out(state, options));
    const auto forward = [own = block.get()](const Tensor& x, const ForwardOptions& pass) {
      return own->forward(x, pass);
    };
    state = run_block(forward, state, options);
  }
  Tensor last = read_out(state, options);
  if (hidden != nullptr) hidden->push_back(last);
  return last;
}

std::vector<nn::DeltaMeasurement> Ddl::measure(const Tensor& ids) const {
  if (ids.rank() != 2 || ids.numel() == 0 || ids.size(1) > context_length()) {
    fail<ShapeError>(architecture(), "ids must be (B, T), with T from 1 to {}, not {}",
                     context_length(), ids.shape());
  }
  if (!ddl_variant(config_.variant).has_delta) return {};
  const NoGrad no_grad;
  const ForwardOptions pass{.positions = arange(ids.size(1), DType::i32, device())};
  Probe probe;
  Tensor state = first_state(ids, pass, false);
  for (const auto& block : blocks_) state = block->forward(state, pass, &probe);
  return std::move(probe.measurements);
}

std::vector<SublayerStatistics> Ddl::statistics(const Tensor& ids) const {
  std::vector<SublayerStatistics> list;
  for (const nn::DeltaMeasurement& measurement : measure(ids)) {
    list.push_back({std::ssize(list) / 2, sublayer_kinds[list.size() % 2], measurement.read()});
  }
  return list;
}

std::vector<nn::NamedTensor> Ddl::diagnostics(const Tensor& ids) const {
  const std::vector<nn::DeltaMeasurement> measurements = measure(ids);
  std::vector<nn::NamedTensor> list;
  for (size_t i = 0; i < measurements.size(); ++i) {
    const std::string place = message("/layer{}/{}", i / 2, to_string(sublayer_kinds[i % 2]));
    for (const auto& [name, value] : measurements[i].named()) list.push_back({name + place, value});
  }
  return list;
}

void Ddl::set_dropout(double rate) {
  check_dropout(architecture(), rate);
  config_.dropout = rate;
}

std::optional<KvLayout> Ddl::cache_layout() const {
  const bool half = std::ranges::all_of(
      blocks_, [](const auto& block) { return block->attention.cache_dtype() == DType::f16; });
  return KvLayout{config_.layers, config_.heads, config_.width / config_.heads,
                  half ? DType::f16 : DType::f32, ends_->history_widths};
}

std::vector<NamedProjection> Ddl::projections() const {
  std::vector<NamedProjection> all;
  for (const auto& block : blocks_) {
    block->attention.list_projections(body_prefix, all);
    block->mlp.list_projections(body_prefix, all);
  }
  return all;
}

std::vector<nn::NamedTensor> Ddl::stored_tensors() const {
  return unstacked_parameters(*this, body_prefix);
}

}  // namespace weft
