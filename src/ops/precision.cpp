#include "weft/ops/precision.h"

#include <utility>

#include "autograd/graph.h"
#include "core/fail.h"

namespace weft {
namespace {

thread_local bool mixed_precision = false;

}  // namespace

MixedPrecision::MixedPrecision(bool enabled) : previous_(std::exchange(mixed_precision, enabled)) {}
MixedPrecision::~MixedPrecision() { mixed_precision = previous_; }
bool MixedPrecision::is_enabled() { return mixed_precision; }

void set_half_copy(const Tensor& weight, const Tensor& copy) {
  if (copy.defined() && (weight.dtype() != DType::f32 || copy.dtype() != DType::f16 ||
                         copy.shape() != weight.shape() || copy.device() != weight.device())) {
    fail<ArgumentError>("set_half_copy", "{} is not an f16 copy of an f32 weight: that is {}",
                        describe(copy), describe(weight));
  }
  autograd::leaf_slot("set_half_copy", weight).half_copy = copy.defined() ? detach(copy) : copy;
}

Tensor half_copy(const Tensor& weight) {
  const GradSlot* slot = weight.impl().grad_slot.get();
  return slot != nullptr ? slot->half_copy : Tensor();
}

}  // namespace weft
