#include "autograd/backward.h"
#include "core/fail.h"

namespace weft {

using namespace autograd;

Tensor custom_gradient(const CustomFunction& function, const std::vector<Tensor>& inputs) {
  constexpr std::string_view op = "custom_gradient";
  if (!function.forward || !function.backward) {
    fail<ArgumentError>(op, "the function needs both a forward and a backward");
  }
  Tensor output;
  {
    const NoGrad unrecorded;
    Tensors detached;
    for (const Tensor& input : inputs) detached.push_back(detach(input));
    output = detach(function.forward(detached));
  }

  Rule rule{.op = op, .inputs = inputs, .saved = inputs};
  rule.saved.push_back(output);
  rule.backward = [op, backward = function.backward](Backward& pass) {
    const int count = pass.input_count();
    Tensors saved;
    for (int input = 0; input < count; ++input) saved.push_back(pass.saved(input));
    const Tensors found = backward(saved, pass.saved(count), pass.gradient());
    if (found.size() != saved.size()) {
      fail<ArgumentError>(op, "backward gave {} gradients for {} inputs", found.size(), count);
    }
    for (int input = 0; input < count; ++input) pass.give(input, found[input]);
  };
  if (function.tangent) {
    rule.tangent = [&](Tensors tangents) {
      for (size_t i = 0; i < inputs.size(); ++i) {
        if (!tangents[i].defined()) tangents[i] = filled_like(inputs[i], 0);
      }
      return function.tangent(inputs, output, tangents);
    };
  }
  return record(output, std::move(rule));
}

}  // namespace weft
