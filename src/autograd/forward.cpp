// Forward mode: a tangent travels with each tensor, so no graph is kept for it.
#include <algorithm>

#include "autograd/graph.h"
#include "core/fail.h"

namespace weft {
namespace autograd {
namespace {

/// The tensors that hold tangents in one jvp. A tangent's graph may refer to its own tensor, so
/// they are all cleared at the end.
class Duals {
 public:
  Duals() = default;
  Duals(const Duals&) = delete;
  Duals& operator=(const Duals&) = delete;
  ~Duals() {
    for (const std::weak_ptr<GradSlot>& dual : slots_) {
      if (const std::shared_ptr<GradSlot> slot = dual.lock()) slot->tangent = {};
    }
  }

  void attach(std::string_view op, const Tensor& tensor, const Tensor& tangent) {
    if (!tangent.defined()) return;
    if (tangent.shape() != tensor.shape() || tangent.device() != tensor.device()) {
      fail<ShapeError>(op, "the tangent of {} cannot be {}", describe(tensor), describe(tangent));
    }
    slot_of(tensor).tangent = combine(tangent, {}, tensor.dtype());
    slots_.push_back(tensor.impl().grad_slot);
  }

 private:
  std::vector<std::weak_ptr<GradSlot>> slots_;
};

thread_local Duals* duals = nullptr;

}  // namespace

bool in_forward_mode() { return duals != nullptr; }

Tensor tangent_of(const Tensor& x) {
  if (duals == nullptr || !x.defined() || !x.impl().grad_slot) return {};
  return x.impl().grad_slot->tangent;
}

void propagate_tangent(const Tensor& result, const Rule& rule) {
  Tensors tangents;
  for (const Tensor& input : rule.inputs) tangents.push_back(tangent_of(input));
  if (std::none_of(tangents.begin(), tangents.end(), std::mem_fn(&Tensor::defined))) return;
  if (!rule.tangent) fail<UnsupportedError>(rule.op, "forward mode needs a tangent rule");
  Duals& active = *duals;
  const ScopedValue<Duals*> paused(duals, nullptr);  // tangents have no tangents
  active.attach(rule.op, result, rule.tangent(tangents));
}

}  // namespace autograd

JvpResult jvp(const TensorFunction& f, const std::vector<Tensor>& inputs,
              const std::vector<Tensor>& tangents) {
  using namespace autograd;
  if (in_forward_mode()) fail<UnsupportedError>("jvp", "forward mode does not nest with itself");
  if (inputs.size() != tangents.size()) {
    fail<ArgumentError>("jvp", "{} inputs have {} tangents", inputs.size(), tangents.size());
  }
  Duals active;
  Tensors arguments;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (tangents[i].defined() && !is_floating(real_dtype(inputs[i].dtype()))) {
      fail<ArgumentError>("jvp", "input {} is {}, which has no derivative", i, inputs[i].dtype());
    }
    arguments.push_back(alias(inputs[i]));
    active.attach("jvp", arguments.back(), tangents[i]);
  }
  const ScopedValue scope(duals, &active);
  const Tensor value = f(arguments);
  const Tensor tangent = tangent_of(value);
  return {value, tangent.defined() ? tangent : filled_like(value, 0)};
}

Tensor hvp(const UnaryFunction& f, const Tensor& x, const Tensor& vector) {
  const bool create_graph = autograd::needs_grad(x) || autograd::needs_grad(vector);
  const GradMode recording(true);
  const auto gradient = [&](const std::vector<Tensor>& inputs) {
    return gradients(f(inputs[0]), inputs, {.create_graph = create_graph})[0];
  };
  return jvp(gradient, {requires_grad(x) ? x : set_requires_grad(detach(x))}, {vector}).tangent;
}

}  // namespace weft
