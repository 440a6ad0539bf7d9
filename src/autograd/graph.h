// The graph of recorded ops, and how an op adds itself to it.
#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "autograd/saved.h"
#include "core/storage.h"
#include "weft/autograd.h"

namespace weft {
namespace autograd {

class Backward;
using Tensors = std::vector<Tensor>;

/// How a result was made. It refers to its inputs' nodes, not to their memory.
struct Origin {
  std::string_view op;
  std::vector<std::shared_ptr<GradSlot>> inputs;  // null where no gradient flows
  std::vector<SavedTensor> saved;
  std::function<void(Backward&)> backward;
  bool released = false;  // a pass has freed the saved tensors
};

}  // namespace autograd

/// A tensor's node in the graph.
struct GradSlot {
  explicit GradSlot(const Tensor& tensor);
  GradSlot(const GradSlot&) = delete;
  GradSlot& operator=(const GradSlot&) = delete;
  ~GradSlot();

  Device device;
  Shape shape;
  DType dtype;
  uint64_t order;  // of creation, so above that of every input
  bool requires_grad = false;
  std::unique_ptr<autograd::Origin> origin;  // null for a leaf
  Tensor tangent;                            // only while a jvp runs

  // For leaves.
  Tensor grad;
  Tensor half_copy;
  std::vector<std::pair<uint64_t, GradientHook>> hooks;
};

namespace autograd {

/// Makes the node if the tensor has none yet.
GradSlot& slot_of(const Tensor& tensor);
/// The same, but throws unless the tensor is a leaf.
GradSlot& leaf_slot(std::string_view where, const Tensor& tensor);

/// Whether a jvp is running on this thread.
bool in_forward_mode();

// These three accept undefined tensors.
/// Whether an op on x now would be recorded for backward.
bool needs_grad(const Tensor& x);
/// Undefined if x has none.
Tensor tangent_of(const Tensor& x);
inline bool is_tracked(const Tensor& x) {
  return x.defined() && x.impl().grad_slot && (needs_grad(x) || tangent_of(x).defined());
}

template <class... T>
bool any_tracked(const T&... tensors) {
  return (is_tracked(tensors) || ...);
}
template <class... T>
bool any_tangent(const T&... tensors) {
  return in_forward_mode() && (tangent_of(tensors).defined() || ...);
}

/// An op's derivatives. Any tensor in it may be undefined.
struct Rule {
  std::string_view op;
  Tensors inputs;
  /// What `backward` reads, perhaps the result too. It must hold no tensor by itself: only these
  /// are checked for changes, freed in time and dropped by a checkpoint.
  Tensors saved;
  std::function<void(Backward&)> backward;
  /// The result's tangent from those of the inputs, of which at least one is defined. It is called
  /// before record() returns. Fused ops have none, and take their composite form instead.
  std::function<Tensor(const Tensors& tangents)> tangent;
};

/// Ties a fresh result to the inputs that are tracked, and returns it.
Tensor record(Tensor result, Rule rule);

/// A new handle to x's memory with a node of its own, through which derivatives pass unchanged.
Tensor alias(const Tensor& x);
/// a + b as `dtype`, differentiably. Both have one shape, and either may be undefined.
Tensor combine(const Tensor& a, const Tensor& b, DType dtype);
/// A contiguous tensor of x's shape, dtype and device.
Tensor filled_like(const Tensor& x, double value);

/// Gives `result`, which record() has just made, its tangent.
void propagate_tangent(const Tensor& result, const Rule& rule);

/// Sets a variable until the end of the scope.
template <class T>
class ScopedValue {
 public:
  ScopedValue(T& variable, T value)
      : variable_(variable), previous_(std::exchange(variable, value)) {}
  ScopedValue(const ScopedValue&) = delete;
  ScopedValue& operator=(const ScopedValue&) = delete;
  ~ScopedValue() { variable_ = previous_; }

 private:
  T& variable_;
  T previous_;
};

}  // namespace autograd
}  // namespace weft
