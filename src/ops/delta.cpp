#include "weft/ops/delta.h"

#include "core/delta_kernel_args.h"
#include "ops/shared.h"
#include "weft/ops/creation.h"
#include "weft/ops/reduce.h"

namespace weft {

using namespace ops;

namespace {

constexpr std::string_view update_op = "delta_update";
enum UpdateInput { input_state, input_direction, input_controls, update_inputs };

void check_direction(std::string_view op, const Tensor& direction, double epsilon) {
  check_floating(op, "the direction", direction);
  if (direction.rank() == 0) fail<ShapeError>(op, "the direction needs an axis");
  if (!(epsilon >= min_direction_epsilon && epsilon <= 1)) {
    fail<ArgumentError>(op, "epsilon must be from {} to 1, not {}", min_direction_epsilon, epsilon);
  }
}

/// Returns d_v.
int64_t check_state(const Tensor& state, const Tensor& direction, double epsilon) {
  check_direction(update_op, direction, epsilon);
  check_floating(update_op, "the state", state);
  check_device(update_op, state, direction);
  if (state.shape() == direction.shape()) return 1;
  if (state.rank() == 0 || leading_shape(state) != direction.shape()) {
    fail<ShapeError>(update_op, "a state (…, d, d_v) and a direction (…, d) do not fit: {} and {}",
                     state.shape(), direction.shape());
  }
  return state.size(-1);
}

Shape with_last(const Tensor& x, int64_t size) {
  Shape shape = x.shape();
  shape[-1] = size;
  return shape;
}

/// Between a state's own shape and the kernels' (rows, d_v, d), unseen by autograd.
class StateForm {
 public:
  StateForm(const Tensor& state, const Tensor& direction)
      : has_channels_(state.rank() > direction.rank()),
        stored_(swapped(state).shape()),
        rows_{leading_shape(direction).numel(), has_channels_ ? state.size(-1) : 1,
              direction.size(-1)} {}

  Tensor empty_like(const Tensor& state) const {
    return swapped(Tensor::empty(stored_, state.dtype(), state.device()));
  }
  Tensor rows_of(const Tensor& state) const { return view::reshape(swapped(state), rows_); }

 private:
  Tensor swapped(const Tensor& x) const { return has_channels_ ? view::transpose(x) : x; }

  bool has_channels_;
  Shape stored_, rows_;
};

Tensor composite_update(const Tensors& inputs, double epsilon) {
  const Tensor& state = inputs[input_state];
  const Tensor k = unsqueeze(unit_direction(inputs[input_direction], epsilon), -1);  // (…, d, 1)
  const Tensor x = widened(state.rank() == k.rank() ? state : unsqueeze(state, -1));
  const Tensor controls = unsqueeze(widened(inputs[input_controls]), -2);
  const Tensor gap = slice(controls, -1, 1) - sum(k * x, -2, true);  // (…, 1, d_v)
  return cast(reshape(x + k * (slice(controls, -1, 0, 1) * gap), state.shape()), state.dtype());
}

void update_backward(Backward& pass, double epsilon) {
  if (Backward::is_differentiated()) {
    return pass.give_through(update_inputs,
                             [&](const Tensors& in) { return composite_update(in, epsilon); });
  }
  const Tensor state = pass.saved(input_state), direction = pass.saved(input_direction);
  const Tensor controls = pass.saved(input_controls);
  const StateForm form(state, direction);
  const Tensor d_state = form.empty_like(state), d_direction = empty_like(direction);
  const Tensor d_controls = empty_like(controls);
  backend_of(state).delta_update_backward(
      {.forward = {form.rows_of(state), as_rows(direction), as_rows(controls), epsilon},
       .d_out = form.rows_of(pass.gradient()),
       .d_state = form.rows_of(d_state),
       .d_direction = as_rows(d_direction),
       .d_controls = as_rows(d_controls)});
  pass.give(input_state, d_state);
  pass.give(input_direction, d_direction);
  pass.give(input_controls, d_controls);
}

Tensor spread(std::string_view name, const Operand& given, const Shape& shape,
              const Tensor& state) {
  const DType dtype = compute_dtype(state.dtype());
  if (!given.tensor.defined()) return full(shape, given.number, dtype, state.device());
  check_device(update_op, state, given.tensor);
  if (!broadcasts_to(given.tensor.shape(), shape)) {
    fail<ShapeError>(update_op, "{} {} does not broadcast to {}", name, given.tensor.shape(),
                     shape);
  }
  return broadcast_to(cast(given.tensor, dtype), shape);
}

}  // namespace

Tensor unit_direction(const Tensor& direction, double epsilon) {
  check_direction("unit_direction", direction, epsilon);
  const Tensor h = widened(direction);
  return h * rsqrt(sum(square(h), -1, true) + epsilon * epsilon);
}

Tensor packed_delta_update(const Tensor& state, const Tensor& direction, const Tensor& controls,
                           double epsilon) {
  const int64_t channels = check_state(state, direction, epsilon);
  check_floating(update_op, "the controls", controls);
  check_optional(update_op, "the controls", controls, with_last(direction, 1 + channels), state);
  const Tensors inputs = {state, direction, controls};
  if (state.numel() == 0 || any_tangent(state, direction, controls)) {
    return composite_update(inputs, epsilon);
  }
  const StateForm form(state, direction);
  Tensor result = form.empty_like(state);
  backend_of(state).delta_update(
      {form.rows_of(state), as_rows(direction), as_rows(controls), epsilon, form.rows_of(result)});
  if (!any_tracked(state, direction, controls)) return result;
  return record(std::move(result), {update_op, inputs, inputs,
                                    [epsilon](Backward& pass) { update_backward(pass, epsilon); }});
}

Tensor delta_update(const Tensor& state, const Tensor& direction, const Operand& beta,
                    const Operand& value, double epsilon) {
  const int64_t channels = check_state(state, direction, epsilon);
  const Tensor gates = unsqueeze(spread("beta", beta, leading_shape(direction), state), -1);
  const Tensor values = spread("the value", value, with_last(direction, channels), state);
  return packed_delta_update(state, direction, concat({gates, values}, -1), epsilon);
}

Tensor delta_apply(const Tensor& state, const Tensor& direction, const Operand& beta,
                   double epsilon) {
  return delta_update(state, direction, beta, 0, epsilon);
}

Tensor delta_eigenvalue(const Tensor& beta) { return 1.0 - beta; }

Tensor delta_determinant(const Tensor& beta, int64_t channels) {
  if (channels < 1) {
    fail<ArgumentError>("delta_determinant", "d_v must be at least 1, not {}", channels);
  }
  return pow(delta_eigenvalue(beta), channels);
}

}  // namespace weft
