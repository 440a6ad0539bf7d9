#include "models/gguf/weights.h"

#include "core/fail.h"
#include "core/rounding.h"
#include "core/view.h"

namespace weft::gguf {
namespace {

std::vector<TensorInfo> list_parameters(const Gguf& file, const TensorLayout& layout) {
  std::vector<TensorInfo> parameters;
  for (const GgufTensor& tensor : file.tensors()) {
    TensorInfo info = file.info(tensor.name);
    const std::optional<std::string> name = layout.from_gguf(tensor.name);
    // StoredWeights would skip a bias outside the blocks as another task's head.
    const bool is_foreign_bias = name && name->ends_with(".bias") &&
                                 !tensor.name.starts_with("blk.") && *name != "ln_f.bias";
    if (!name || is_foreign_bias) {
      fail<UnsupportedError>(file.name(), "Weft has no place for the tensor '{}'", tensor.name);
    }
    info.name = *name;
    parameters.push_back(std::move(info));
  }
  return parameters;
}

}  // namespace

Weights::Weights(Gguf file, const Json& config, const LoadOptions& options)
    : StoredWeights(file.name(), list_parameters(file, TensorLayout(config)), options),
      file_(std::move(file)),
      layout_(config) {}

Tensor Weights::read_rows(const TensorInfo& tensor, int64_t first, int64_t count) const {
  const std::string name = name_in_file(tensor.name);
  const int64_t head_size = layout_.paired_rows(name);
  const int64_t start = first / head_size * head_size;
  const int64_t covered = round_up(first + count, head_size) - start;
  const Tensor ordered =
      reorder_rows(file_.read_rows(name, start, covered), head_size, RowOrder::transformers);
  return covered == count ? ordered : view::narrow(ordered, 0, first - start, count);
}

}  // namespace weft::gguf
