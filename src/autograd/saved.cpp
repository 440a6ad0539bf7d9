#include "autograd/saved.h"

#include "autograd/graph.h"
#include "core/fail.h"

namespace weft {
namespace autograd {

struct Recomputation {
  TensorFunction function;
  std::vector<SavedTensor> inputs;
  std::vector<std::weak_ptr<SavedValue>> values;  // in the order that they were saved
};

struct SavedValue {
  Tensor data;  // detached; undefined while dropped
  Shape shape;
  DType dtype = DType::f32;
  std::weak_ptr<Storage> storage;  // still watched while dropped: it may be a parameter's
  uint64_t version = 0;
  std::shared_ptr<Recomputation> source;
};

namespace {

using SavedValues = std::vector<std::shared_ptr<SavedValue>>;

thread_local SavedValues* collected_values = nullptr;
thread_local bool recomputing = false;

Tensor call_collecting(const TensorFunction& function, const Tensors& inputs, SavedValues& values) {
  const ScopedValue scope(collected_values, &values);
  return function(inputs);
}

void recompute(const Recomputation& source) {
  Tensors inputs;
  for (const SavedTensor& input : source.inputs) inputs.push_back(input.load("checkpoint", {}));
  const GradMode recording(true);
  const ScopedValue scope(recomputing, true);
  SavedValues fresh;
  call_collecting(source.function, inputs, fresh);

  bool repeats = fresh.size() == source.values.size();
  for (size_t i = 0; repeats && i < fresh.size(); ++i) {
    const std::shared_ptr<SavedValue> value = source.values[i].lock();
    repeats = !value || (value->shape == fresh[i]->shape && value->dtype == fresh[i]->dtype);
  }
  if (!repeats) {
    fail<ArgumentError>("checkpoint", "the function ran other ops when it was called again");
  }
  for (size_t i = 0; i < fresh.size(); ++i) {
    if (const std::shared_ptr<SavedValue> value = source.values[i].lock()) *value = *fresh[i];
  }
}

}  // namespace

SavedTensor::SavedTensor(const Tensor& tensor, bool is_result) : is_result_(is_result) {
  if (!tensor.defined()) return;
  const TensorImpl& impl = tensor.impl();
  value_ = std::make_shared<SavedValue>(
      SavedValue{detach(tensor), impl.shape, impl.dtype, impl.storage, impl.storage->version()});
  if (!is_result) slot_ = impl.grad_slot;
  if (collected_values != nullptr) collected_values->push_back(value_);
}

void SavedTensor::check(std::string_view op) const {
  if (!value_) return;
  if (value_->source) {
    for (const SavedTensor& input : value_->source->inputs) input.check("checkpoint");
  }
  const std::shared_ptr<Storage> storage = value_->storage.lock();
  if (storage && storage->version() != value_->version) {
    fail<ArgumentError>("backward",
                        "a tensor that {} saved, {} {}, or another view of its memory, has since "
                        "been changed in place",
                        op, value_->dtype, value_->shape);
  }
}

Tensor SavedTensor::load(std::string_view op, const std::shared_ptr<GradSlot>& owner) const {
  if (!value_) return {};
  if (const std::shared_ptr<Recomputation> source = value_->source) recompute(*source);
  check(op);
  Tensor tensor = detach(value_->data);
  tensor.impl().grad_slot = is_result_ ? owner : slot_;
  return tensor;
}

Tensor run_without_saving(const TensorFunction& first, TensorFunction again,
                          const Tensors& inputs) {
  const auto source = std::make_shared<Recomputation>();
  source->function = std::move(again);
  for (const Tensor& input : inputs) source->inputs.emplace_back(input);
  SavedValues values;
  Tensor result = call_collecting(first, inputs, values);
  for (const std::shared_ptr<SavedValue>& value : values) {
    value->data = {};
    value->source = source;
    source->values.push_back(value);
  }
  return result;
}

}  // namespace autograd

bool is_recomputing() { return autograd::recomputing; }

}  // namespace weft
