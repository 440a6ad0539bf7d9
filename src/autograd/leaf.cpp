// What a leaf holds: whether it trains, its gradient and its hooks.
#include <atomic>

#include "autograd/graph.h"
#include "core/fail.h"

namespace weft {
namespace {

void check_trainable(std::string_view where, DType dtype) {
  if (!is_floating(real_dtype(dtype)))
    fail<ArgumentError>(where, "{} cannot have a gradient", dtype);
}

}  // namespace

GradSlot& autograd::leaf_slot(std::string_view where, const Tensor& tensor) {
  GradSlot& slot = slot_of(tensor);
  if (slot.origin) {
    fail<ArgumentError>(where, "the tensor is a result of {}, not a leaf", slot.origin->op);
  }
  return slot;
}

Tensor set_requires_grad(const Tensor& x, bool required) {
  if (required) check_trainable("set_requires_grad", x.dtype());
  autograd::leaf_slot("set_requires_grad", x).requires_grad = required;
  return x;
}

bool requires_grad(const Tensor& x) {
  const GradSlot* slot = x.impl().grad_slot.get();
  return slot != nullptr && slot->requires_grad;
}

bool is_leaf(const Tensor& x) { return !x.impl().grad_slot || !x.impl().grad_slot->origin; }

Tensor grad(const Tensor& leaf) { return autograd::leaf_slot("grad", leaf).grad; }

void set_grad(const Tensor& leaf, const Tensor& gradient) {
  GradSlot& slot = autograd::leaf_slot("set_grad", leaf);
  if (gradient.defined()) {
    if (gradient.shape() != leaf.shape() || gradient.dtype() != leaf.dtype() ||
        gradient.device() != leaf.device()) {
      fail<ArgumentError>("set_grad", "the gradient of {} cannot be {}", describe(leaf),
                          describe(gradient));
    }
    if (!gradient.is_contiguous()) fail<ArgumentError>("set_grad", "it must be contiguous");
  }
  slot.grad = gradient.defined() ? detach(gradient) : gradient;
}

void set_data(const Tensor& leaf, const Tensor& data) {
  GradSlot& slot = autograd::leaf_slot("set_data", leaf);
  if (data.shape() != leaf.shape()) {
    fail<ShapeError>("set_data", "the leaf is {} and the data is {}", leaf.shape(), data.shape());
  }
  if (slot.requires_grad) check_trainable("set_data", data.dtype());
  if (data.dtype() != slot.dtype || data.device() != slot.device) {
    slot.grad = {};
    slot.half_copy = {};
  }
  TensorImpl replacement = data.impl();
  replacement.grad_slot = leaf.impl().grad_slot;
  std::swap(leaf.impl(), replacement);  // the old memory is freed before its device
  slot.dtype = leaf.dtype();
  slot.device = leaf.device();
}

uint64_t add_hook(const Tensor& leaf, GradientHook hook) {
  static std::atomic<uint64_t> hooks_added = 0;
  if (!hook) fail<ArgumentError>("add_hook", "the hook is empty");
  auto& hooks = autograd::leaf_slot("add_hook", leaf).hooks;
  return hooks.emplace_back(++hooks_added, std::move(hook)).first;
}

void remove_hook(const Tensor& leaf, uint64_t hook) {
  auto& hooks = autograd::leaf_slot("remove_hook", leaf).hooks;
  if (std::erase_if(hooks, [&](const auto& entry) { return entry.first == hook; }) == 0) {
    fail<ArgumentError>("remove_hook", "the tensor has no hook {}", hook);
  }
}

}  // namespace weft
