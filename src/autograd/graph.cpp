#include "autograd/graph.h"

#include <algorithm>
#include <atomic>

#include "autograd/backward.h"
#include "core/backend.h"
#include "core/deferral.h"
#include "core/formulas.h"
#include "core/view.h"

namespace weft {
namespace {

thread_local bool grad_enabled = true;
std::atomic<uint64_t> nodes_made = 0;

// Origins that the outermost ~GradSlot on this thread has yet to destroy.
thread_local std::vector<std::unique_ptr<autograd::Origin>>* doomed_origins = nullptr;

void pass_to_every_input(autograd::Backward& pass) {
  for (int input = 0; input < pass.input_count(); ++input) pass.give(input, pass.gradient());
}

}  // namespace

GradMode::GradMode(bool enabled) : previous_(std::exchange(grad_enabled, enabled)) {}
GradMode::~GradMode() { grad_enabled = previous_; }
bool GradMode::is_enabled() { return grad_enabled; }

GradSlot::GradSlot(const Tensor& tensor)
    : device(tensor.device()), shape(tensor.shape()), dtype(tensor.dtype()), order(++nodes_made) {}

// A loop, because recursion through a long chain of nodes would overflow the stack.
GradSlot::~GradSlot() {
  if (!origin) return;
  if (doomed_origins != nullptr) {
    doomed_origins->push_back(std::move(origin));
    return;
  }
  std::vector<std::unique_ptr<autograd::Origin>> doomed;
  const autograd::ScopedValue scope(doomed_origins, &doomed);
  origin.reset();
  while (!doomed.empty()) {
    const std::unique_ptr<autograd::Origin> next = std::move(doomed.back());
    doomed.pop_back();
  }
}

Tensor detach(const Tensor& x) {
  const TensorImpl& impl = x.impl();
  return Tensor(std::make_shared<TensorImpl>(
      TensorImpl{impl.device, impl.storage, impl.shape, impl.strides, impl.offset, impl.dtype}));
}

namespace autograd {

GradSlot& slot_of(const Tensor& tensor) {
  std::shared_ptr<GradSlot>& slot = tensor.impl().grad_slot;
  if (!slot) slot = std::make_shared<GradSlot>(tensor);
  return *slot;
}

bool needs_grad(const Tensor& x) { return grad_enabled && x.defined() && requires_grad(x); }

Tensor record(Tensor result, Rule rule) {
  if (!is_floating(real_dtype(result.dtype()))) return result;
  if (std::any_of(rule.inputs.begin(), rule.inputs.end(), needs_grad)) {
    auto origin = std::make_unique<Origin>();
    origin->op = rule.op;
    origin->backward = std::move(rule.backward);
    if (is_deferring()) {
      origin->backward = [eager = std::move(origin->backward)](Backward& pass) {
        deferring([&] { eager(pass); });
      };
    }
    for (const Tensor& input : rule.inputs) {
      origin->inputs.push_back(needs_grad(input) ? input.impl().grad_slot : nullptr);
    }
    for (const Tensor& tensor : rule.saved) {
      origin->saved.emplace_back(tensor, tensor.defined() && &tensor.impl() == &result.impl());
    }
    GradSlot& slot = slot_of(result);
    slot.requires_grad = true;
    slot.origin = std::move(origin);
  }
  if (in_forward_mode()) propagate_tangent(result, rule);
  return result;
}

Tensor alias(const Tensor& x) {
  return record(detach(x), {.op = "alias",
                            .inputs = {x},
                            .backward = pass_to_every_input,
                            .tangent = [](const Tensors& tangents) { return tangents[0]; }});
}

Tensor combine(const Tensor& a, const Tensor& b, DType dtype) {
  if (!a.defined()) return b.defined() ? combine(b, a, dtype) : a;
  if (!b.defined() && a.dtype() == dtype) return a;
  Tensor sum = Tensor::empty(a.shape(), dtype, a.device());
  if (!b.defined()) {
    view::copy(a, sum);
  } else if (sum.numel() > 0) {
    const Operand terms[] = {a, b};
    compute_fresh(Formula::add, terms, compute_dtype(dtype), sum);
  }
  if (!any_tracked(a, b)) return sum;
  return record(sum, {.op = "accumulate",
                      .inputs = {a, b},
                      .backward = pass_to_every_input,
                      .tangent = [&](const Tensors& t) { return combine(t[0], t[1], dtype); }});
}

Tensor filled_like(const Tensor& x, double value) {
  Tensor result = Tensor::empty(x.shape(), x.dtype(), x.device());
  view::fill(result, value);
  return result;
}

}  // namespace autograd
}  // namespace weft
