#pragma once

#include <memory>

#include "autograd/graph.h"

namespace weft::autograd {

class Pass;

/// What an op's backward rule works with. Inputs and saved tensors are numbered as in its Rule.
class Backward {
 public:
  Backward(Pass& pass, std::shared_ptr<GradSlot> node, Tensor gradient)
      : pass_(pass), node_(std::move(node)), gradient_(std::move(gradient)) {}

  /// Has the result's shape and dtype, and any strides. Others may share it: do not change it.
  const Tensor& gradient() const { return gradient_; }
  Tensor saved(int index) const;

  int input_count() const { return static_cast<int>(node_->origin->inputs.size()); }
  bool wants(int input) const;
  // Only for an input that is wanted.
  const Shape& shape(int input) const { return node_->origin->inputs[input]->shape; }
  DType dtype(int input) const { return node_->origin->inputs[input]->dtype; }

  /// Adds to an input's gradient, from its shape and any floating dtype. Does nothing if the
  /// input is not wanted or the gradient is undefined.
  void give(int input, const Tensor& gradient);

  /// Whether this pass is itself being differentiated, so that a rule may use nothing but ops.
  static bool is_differentiated() { return GradMode::is_enabled() || in_forward_mode(); }
  /// Gives the gradients of `composite`, the op's plain form, at the first `count` inputs, which
  /// are also the first saved tensors.
  void give_through(int count, const TensorFunction& composite);

  // Shortcuts for a wanted input in a pass that is not differentiated. Each may be undefined.
  /// Contiguous memory that the rule may add the gradient into, in place of calling give().
  Tensor accumulator(int input);
  /// Removes the gradient that the input has been given so far; the rule must give it back.
  Tensor take_pending(int input);

 private:
  Pass& pass_;
  std::shared_ptr<GradSlot> node_;
  Tensor gradient_;
};

/// Records an op that is linear in its one input. `apply` is the op and `adjoint` its transpose.
template <class Apply, class Adjoint>
Tensor record_linear(std::string_view op, const Tensor& x, Tensor result, const Apply& apply,
                     const Adjoint& adjoint) {
  if (!is_tracked(x)) return result;
  return record(std::move(result),
                {.op = op,
                 .inputs = {x},
                 .backward = [adjoint](Backward& pass) { pass.give(0, adjoint(pass.gradient())); },
                 .tangent = [&](const Tensors& tangents) { return apply(tangents[0]); }});
}

}  // namespace weft::autograd
