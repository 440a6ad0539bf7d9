#include "weft/io/model_summary.h"

#include <algorithm>

#include "io/json.h"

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
                             ".running_var", ".num_batches_tracked"});
}

bool is_embedding(const TensorInfo& tensor) {
  return has_suffix(
      tensor, {".wte.weight", ".embed_tokens.weight", ".shared.weight", ".word_embeddings.weight"});
}

}  // namespace

ModelSummary summarize_model(const ModelFiles& files) {
  const Json config = files.contains("config.json") ? read_json(files, "config.json") : Json();
  ModelSummary summary{.architecture = config["model_type"].value_or("")};
  summary.tensors = Safetensors(files).tensors();
  const bool is_tied = config["tie_word_embeddings"].value_or(!summary.architecture.empty());
  const auto embedding = std::ranges::find_if(summary.tensors, is_embedding);
  const auto is_tied_copy = [&](const TensorInfo& tensor) {
    return is_tied && embedding != summary.tensors.end() && tensor.shape == embedding->shape &&
           has_suffix(tensor, {".lm_head.weight"});
  };
  std::map<DType, int64_t> by_dtype{{summary.dtype, 0}};
  for (const TensorInfo& tensor : summary.tensors) {
    const int64_t count = tensor.shape.numel();
    summary.bytes += byte_size(tensor.dtype, count);
    if (is_buffer(tensor) || is_tied_copy(tensor)) continue;
    summary.parameters += count;
    by_dtype[tensor.dtype] += count;
    if (by_dtype[tensor.dtype] > by_dtype[summary.dtype]) summary.dtype = tensor.dtype;
  }
  return summary;
}

}  // namespace weft
