// The parts of weft/autograd.h that need ops or their state.
#include "ops/random.h"
#include "ops/shared.h"
#include "weft/autograd.h"
#include "weft/ops/creation.h"
#include "weft/ops/precision.h"

namespace weft {

using namespace ops;

Tensor checkpoint(const TensorFunction& f, const std::vector<Tensor>& inputs) {
  // In forward mode a later call would lack the tangents, and so run other ops.
  if (!GradMode::is_enabled() || autograd::in_forward_mode()) return f(inputs);
  const auto keys = std::make_shared<Tensors>();
  const auto again = [f, keys, mixed = MixedPrecision::is_enabled()](const Tensors& same_inputs) {
    const MixedPrecision precision(mixed);
    const KeyTape tape(*keys, KeyTape::Mode::replay);
    return f(same_inputs);
  };
  const KeyTape tape(*keys, KeyTape::Mode::record);
  return autograd::run_without_saving(f, again, inputs);
}

Tensor jacobian(const UnaryFunction& f, const Tensor& x) {
  check_floating("jacobian", "x", x);
  const Tensor positions = reshape(arange(x.numel(), DType::i32, x.device()), x.shape());
  Tensors columns;
  // An empty x still takes one pass, which finds the shape of f(x).
  for (int64_t element = 0; element == 0 || element < x.numel(); ++element) {
    const Tensor direction = cast(positions == element, x.dtype());
    columns.push_back(jvp([&](const Tensors& in) { return f(in[0]); }, {x}, {direction}).tangent);
  }
  Shape shape = columns.front().shape();
  for (const int64_t size : x.shape()) shape.push_back(size);
  return reshape(slice(stack(columns, -1), -1, 0, x.numel()), shape);
}

}  // namespace weft
