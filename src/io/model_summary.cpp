#include "weft/io/model_summary.h"

#include <algorithm>

#include "io/json.h"
#include "weft/io/adapter_files.h"
#include "weft/io/gguf.h"

namespace weft {
namespace {

bool has_suffix(const TensorInfo& tensor, std::initializer_list<std::string_view> suffixes) {
  const std::string dotted = "." + tensor.name;
  return std::ranges::any_of(suffixes, [&](auto suffix) { return dotted.ends_with(suffix); });
}

bool is_buffer(const TensorInfo& tensor) {
  const bool is_causal_mask =
      tensor.shape.rank() > 1 && has_suffix(tensor, {".attn.bias", ".attention.bias"});
  return is_causal_mask ||
         has_suffix(tensor, {".masked_bias", ".inv_freq", ".position_ids", ".running_mean",
                             ".running_var", ".rope_turns", ".num_batches_tracked"});
}

bool is_embedding(const TensorInfo& tensor) {
  return has_suffix(
      tensor, {".wte.weight", ".embed_tokens.weight", ".shared.weight", ".word_embeddings.weight"});
}

class Tally {
 public:
  void add(TensorSummary tensor, uint64_t bytes, bool is_parameter) {
    summary.bytes += bytes;
    if (is_parameter) {
      summary.parameters += tensor.shape.numel();
      by_dtype_[tensor.dtype] += tensor.shape.numel();
      if (by_dtype_[tensor.dtype] > by_dtype_[summary.dtype]) summary.dtype = tensor.dtype;
    }
    summary.tensors.push_back(std::move(tensor));
  }

  ModelSummary summary;

 private:
  std::map<std::string, int64_t> by_dtype_;
};

ModelSummary summarize_gguf(const Gguf& file) {
  Tally tally;
  tally.summary.architecture = file.metadata()["general.architecture"].value_or("");
  tally.summary.metadata = file.metadata();
  for (const GgufTensor& tensor : file.tensors()) {
    tally.add({tensor.name, tensor.type, tensor.shape}, tensor.bytes,
              !tensor.name.starts_with("rope_"));
  }
  return tally.summary;
}

ModelSummary summarize_safetensors(const std::vector<TensorInfo>& tensors, const Json& config) {
  Tally tally;
  tally.summary.architecture = config["model_type"].value_or("");
  const bool is_tied = config["tie_word_embeddings"].value_or(!tally.summary.architecture.empty());
  const auto embedding = std::ranges::find_if(tensors, is_embedding);
  const auto is_tied_copy = [&](const TensorInfo& tensor) {
    return is_tied && embedding != tensors.end() && tensor.shape == embedding->shape &&
           has_suffix(tensor, {".lm_head.weight"});
  };
  for (const TensorInfo& tensor : tensors) {
    tally.add({tensor.name, std::string(to_string(tensor.dtype)), tensor.shape},
              byte_size(tensor.dtype, tensor.shape.numel()),
              !is_buffer(tensor) && !is_tied_copy(tensor));
  }
  return tally.summary;
}

ModelSummary summarize_base(const ModelFiles& files) {
  if (files.contains(gguf_file)) return summarize_gguf(Gguf(files));
  const Json config = files.contains("config.json") ? read_json(files, "config.json") : Json();
  return summarize_safetensors(Safetensors(files).tensors(), config);
}

}  // namespace

ModelSummary summarize_model(const ModelFiles& files) {
  if (!files.contains(adapter_weights_file)) return summarize_base(files);
  ModelSummary adapter =
      summarize_safetensors(Safetensors(files.open(adapter_weights_file)).tensors(), {});
  adapter.architecture = "adapter";
  if (!files.contains(gguf_file) && !files.contains("config.json")) return adapter;
  ModelSummary summary = summarize_base(files);
  summary.parameters += adapter.parameters;
  summary.bytes += adapter.bytes;
  summary.tensors.insert(summary.tensors.end(), adapter.tensors.begin(), adapter.tensors.end());
  return summary;
}

}  // namespace weft
