#include "weft/models/copy.h"

#include "core/fail.h"
#include "core/view.h"
#include "models/architectures.h"
#include "models/weights.h"
#include "weft/autograd.h"
#include "weft/models/adapter.h"
#include "weft/ops/layout.h"

namespace weft {
namespace {

std::vector<TensorInfo> infos_of(const std::vector<nn::NamedTensor>& tensors) {
  std::vector<TensorInfo> infos;
  infos.reserve(tensors.size());
  for (const auto& [name, tensor] : tensors) infos.push_back({name, DType::f32, tensor.shape()});
  return infos;
}

/// A model's own tensors as a checkpoint, whose rows stay on its device.
class LiveWeights final : public StoredWeights {
 public:
  LiveWeights(const std::vector<nn::NamedTensor>& tensors, const Device& device)
      : StoredWeights("copy", infos_of(tensors), {.device = device, .dtype = DType::f32}) {
    for (const auto& [name, tensor] : tensors) sources_.emplace(name, tensor);
  }

 private:
  Tensor read_rows(const TensorInfo& tensor, int64_t first, int64_t count) const override {
    const Tensor rows = view::narrow(sources_.at(tensor.name), 0, first, count);
    return rows.dtype() == DType::f32 ? clone(rows) : cast(rows, DType::f32);
  }

  std::map<std::string, Tensor> sources_;
};

}  // namespace

std::unique_ptr<Transformer> copy_model(const Transformer& model) {
  if (adapter_size(model) > 0) {
    fail<ArgumentError>("copy", "the model has an adapter; merge it first");
  }
  const NoGrad no_grad;
  LiveWeights weights(model.stored_tensors(), model.device());
  std::unique_ptr<Transformer> copy =
      load_stored_model(Json::parse(model.config_json(), "copy"), weights);
  copy->set_end_ids(model.end_ids());
  return copy;
}

}  // namespace weft
