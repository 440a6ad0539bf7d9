#include "weft/nn/sequential.h"

#include "core/fail.h"
#include "weft/nn/stateless.h"

namespace weft::nn {

Sequential& Sequential::add(UnaryFunction function) { return add<Lambda>(std::move(function)); }

Sequential& Sequential::append(std::shared_ptr<Module> module, UnaryFunction call) {
  if (!module) fail<ArgumentError>("Sequential", "the layer is null");
  add_child(std::to_string(size()), *module);
  module->train(is_training());
  stages_.push_back({std::move(module), std::move(call)});
  return *this;
}

Tensor Sequential::operator()(const Tensor& x) const {
  Tensor y = x;
  for (const Stage& stage : stages_) y = stage.call(y);
  return y;
}

Module& Sequential::module_at(size_t index) const {
  if (index >= size()) fail<IndexError>("Sequential", "there is no layer {} of {}", index, size());
  return *stages_[index].module;
}

void Sequential::throw_wrong_type(size_t index) {
  fail<ArgumentError>("Sequential", "layer {} is of another type", index);
}

}  // namespace weft::nn
