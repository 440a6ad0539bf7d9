#include "weft/models/transformer.h"

#include "core/fail.h"
#include "io/atomic_file.h"
#include "io/json.h"
#include "weft/autograd.h"
#include "weft/io/safetensors.h"
#include "weft/models/adapter.h"
#include "weft/ops/creation.h"
#include "weft/ops/layout.h"
#include "weft/ops/loss.h"

namespace weft {
namespace {

Tensor head_loss(const Tensor& hidden, const nn::Norm& norm, const nn::Linear& head,
                 const Tensor& targets, LossReduction reduction) {
  LinearCrossEntropyOptions options{
      .norm = norm.options(), .bias = head.bias, .reduction = reduction};
  // With a small vocabulary, chunks of the usual size are too little work for a GPU.
  constexpr int64_t fewest_logits = 1 << 22;
  options.chunk_rows = std::max(options.chunk_rows, fewest_logits / head.weight.size(0));
  return linear_cross_entropy(hidden, head.weight, targets, options);
}

// transformers writes a single end id bare, and none as null.
Json end_ids_json(const std::vector<int32_t>& ids) {
  if (ids.empty()) return {};
  return ids.size() == 1 ? Json(ids.front()) : Json(ids);
}

}  // namespace

void Transformer::check_cache(const Tensor& ids, const ForwardOptions& options) const {
  const KvCache& cache = *options.cache;
  const std::string where = architecture();
  if (options.mask.defined() || options.positions.defined() ||
      options.trace.attention_weights != nullptr) {
    fail<UnsupportedError>(where, "a cache takes no mask or positions, and gives no weights");
  }
  std::optional<KvLayout> layout = cache_layout();
  if (layout) layout->dtype = cache.layout().dtype;
  if (layout != cache.layout() || cache.device() != device()) {
    fail<ArgumentError>(where, "the cache was made for another model or device");
  }
  if (cache.capacity() > context_length()) {
    fail<IndexError>(where, "a cache of {} tokens is over the context of {}", cache.capacity(),
                     context_length());
  }
  if (cache.sequences() != ids.size(0)) {
    fail<ShapeError>(where, "ids {} do not fit a cache of {} sequences", ids.shape(),
                     cache.sequences());
  }
}

Tensor Transformer::forward(const Tensor& ids, const ForwardOptions& options) const {
  if (ids.rank() != 2 || ids.numel() == 0) {
    fail<ShapeError>(architecture(), "ids must be (B, T) and not empty, not {}", ids.shape());
  }
  const int64_t length = ids.size(1);
  if (length > context_length()) {
    fail<IndexError>(architecture(), "{} tokens are over the context of {}", length,
                     context_length());
  }
  ForwardOptions pass = options;
  if (options.cache != nullptr) {
    check_cache(ids, options);
    const NoGrad no_grad;
    pass.positions = options.cache->begin_step(length);
    Tensor hidden = run_blocks(ids, pass);
    options.cache->end_step();
    return hidden;
  }
  if (pass.mask.defined()) pass.mask = weft::to(pass.mask, device());
  if (!pass.positions.defined()) pass.positions = arange(length, DType::i32, device());
  return run_blocks(ids, pass);
}

Tensor Transformer::run_block(const BlockFunction& block, const Tensor& x,
                              const ForwardOptions& options) const {
  const bool is_traced = options.trace.attention_weights != nullptr;
  if (!checkpoints_activations_ || !GradMode::is_enabled() || is_traced) return block(x, options);
  const ForwardOptions pass{.mask = options.mask, .positions = options.positions};
  return checkpoint([block, pass](const std::vector<Tensor>& in) { return block(in[0], pass); },
                    {x});
}

Tensor Transformer::run_in_turn(size_t count, const std::function<BlockFunction(size_t)>& block_at,
                                Tensor x, const ForwardOptions& options) const {
  std::vector<Tensor>* states = options.trace.hidden_states;
  if (states != nullptr) states->push_back(x);
  ForwardOptions pass = options;
  for (size_t i = 0; i < count; ++i) {
    pass.last_only = options.last_only && i + 1 == count && states == nullptr;
    x = run_block(block_at(i), x, pass);
    if (states != nullptr) states->push_back(x);
  }
  return x;
}

void Transformer::set_dropout(double rate) {
  if (rate != 0)
    fail<UnsupportedError>(architecture(), "this architecture has no dropout; set it to 0");
}

Tensor Transformer::logits_from_hidden(const Tensor& hidden) const {
  return head()(hidden, {.norm = &final_norm(), .dtype = promote(hidden.dtype(), DType::f32)});
}

Tensor Transformer::logits(const Tensor& ids, const Tensor& mask) const {
  return logits_from_hidden(forward(ids, {.mask = mask}));
}

Tensor Transformer::next_logits(const Tensor& ids, KvCache* cache) const {
  return logits_from_hidden(select(forward(ids, {.cache = cache, .last_only = true}), 1, -1));
}

std::vector<Tensor> Transformer::hidden_states(const Tensor& ids, const Tensor& mask) const {
  std::vector<Tensor> states;
  forward(ids, {.mask = mask, .trace = {.hidden_states = &states}});
  return states;
}

std::vector<Tensor> Transformer::attention_weights(const Tensor& ids, const Tensor& mask) const {
  std::vector<Tensor> weights;
  forward(ids, {.mask = mask, .trace = {.attention_weights = &weights}});
  return weights;
}

Tensor Transformer::loss(const Tensor& ids, const Tensor& targets) const {
  return head_loss(forward(ids), final_norm(), head(), targets, LossReduction::mean);
}

Tensor Transformer::token_losses(const Tensor& ids, const Tensor& targets) const {
  return head_loss(forward(ids), final_norm(), head(), targets, LossReduction::none);
}

void Transformer::set_end_ids(std::vector<int32_t> ids) {
  for (const int32_t id : ids) {
    if (id < 0 || id >= vocab_size()) {
      fail<IndexError>(architecture(), "end id {} is outside the vocabulary of {}", id,
                       vocab_size());
    }
  }
  end_ids_ = std::move(ids);
}

void Transformer::save(const std::filesystem::path& folder) const {
  if (adapter_size(*this) > 0) {
    fail<ArgumentError>("save", "the model has an adapter; call save_adapter() or merge_adapter()");
  }
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) fail<IoError>("save", "cannot make the folder {}: {}", folder, error.message());

  const NoGrad no_grad;
  std::vector<TensorInfo> infos;
  std::map<std::string, Tensor> tensors;
  for (const auto& [name, tensor] : stored_tensors()) {
    const DType dtype = is_quantized(tensor.dtype()) ? DType::f32 : tensor.dtype();
    infos.push_back({name, dtype, tensor.shape()});
    tensors.emplace(name, tensor);
  }
  const auto produce = [&](const TensorInfo& info) {
    return cast(tensors.at(info.name), info.dtype);
  };
  save_safetensors(folder / "model.safetensors", std::move(infos), produce, {{"format", "pt"}});

  const Json end_ids = end_ids_json(end_ids_);
  Json config = Json::parse(config_json(), "config.json");
  config.set("eos_token_id", end_ids);
  write_file_atomically(folder / "config.json", config.dump(2) + "\n");
  write_file_atomically(folder / "generation_config.json",
                        Json::object({{"eos_token_id", end_ids}}).dump(2) + "\n");
}

}  // namespace weft
