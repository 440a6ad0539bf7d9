#include "ops/norm.h"

#include <cmath>

#include "weft/ops/reduce.h"

namespace weft {

using namespace ops;

namespace {

Tensor composite_norm(const Tensor& x, const NormOptions& options) {
  Tensor y = widened(x);
  if (options.kind == NormKind::layer) y = y - mean(y, -1, true);
  y = y * rsqrt(mean(square(y), -1, true) + options.epsilon);
  if (options.gain.defined()) y = y * options.gain;
  if (options.bias.defined()) y = y + options.bias;
  return cast(y, x.dtype());
}

void norm_backward(Backward& pass, const NormSettings& settings) {
  if (!Backward::is_differentiated()) {
    return give_norm_gradients(pass, settings, as_rows(pass.gradient()));
  }
  pass.give_through(3, [&](const Tensors& in) {
    return composite_norm(in[input_x], settings.with(in[input_gain], in[input_shift]));
  });
}

}  // namespace

void ops::check_norm(std::string_view op, const Tensor& x, const NormOptions& options) {
  check_floating(op, "x", x);
  if (x.rank() == 0) fail<ShapeError>(op, "x needs an axis to normalise");
  check_optional(op, "the norm's gain", options.gain, {x.size(-1)}, x);
  check_optional(op, "the norm's bias", options.bias, {x.size(-1)}, x);
  if (!std::isfinite(options.epsilon) || options.epsilon < 0) {
    fail<ArgumentError>(op, "epsilon must be finite and not negative, but is {}", options.epsilon);
  }
}

Tensor ops::run_norm(const Tensor& x, const NormOptions& options, DType dtype) {
  Tensor result = Tensor::empty(x.shape(), dtype, x.device());
  backend_of(x).norm({.x = as_rows(x), .norm = row_norm(options), .out = as_rows(result)});
  return result;
}

void ops::give_norm_gradients(Backward& pass, const NormSettings& settings, const Tensor& d_rows,
                              const Tensor& rows) {
  const Tensor x = pass.saved(input_x);
  const auto vector_for = [&](int input) {
    if (!pass.wants(input)) return Tensor();
    return Tensor::empty({x.size(-1)}, compute_dtype(pass.dtype(input)), x.device());
  };
  const Tensor d_x = empty_like(x);
  // In a residual block x already has a gradient, which the kernel adds as it writes.
  const NormBackwardArgs args{
      .x = as_rows(x),
      .norm = row_norm(settings.with(pass.saved(input_gain), pass.saved(input_shift))),
      .d_out = d_rows,
      .addend = pass.wants(input_x) ? as_rows(pass.take_pending(input_x)) : Tensor(),
      .d_x = as_rows(d_x),
      .d_gain = vector_for(input_gain),
      .d_bias = vector_for(input_shift),
      .out = rows};
  backend_of(x).norm_backward(args);
  pass.give(input_x, d_x);
  pass.give(input_gain, args.d_gain);
  pass.give(input_shift, args.d_bias);
}

Tensor normalize(const Tensor& x, const NormOptions& options) {
  check_norm("normalize", x, options);
  if (x.numel() == 0 || any_tangent(x, options.gain, options.bias)) {
    return composite_norm(x, options);
  }
  Tensor result = run_norm(x, options, x.dtype());
  if (!any_tracked(x, options.gain, options.bias)) return result;
  const Tensors inputs = {x, options.gain, options.bias};
  const NormSettings settings(options);
  return record(result, {"normalize", inputs, inputs,
                         [settings](Backward& pass) { norm_backward(pass, settings); }});
}

void normalize_into(const Tensor& out, const Tensor& x, const NormOptions& options) {
  constexpr std::string_view op = "normalize_into";
  check_norm(op, x, options);
  check_optional(op, "out", out, x.shape(), x);
  bool overlaps = view::may_overlap(out, x) && !view::same(out, x);
  check_writable(op, out, x);
  for (const Tensor& vector : {options.gain, options.bias}) {
    check_writable(op, out, vector);
    overlaps |= vector.defined() && view::may_overlap(out, vector);
  }
  if (x.numel() == 0) return;
  const std::optional<Tensor> rows = view::try_reshape(out, {x.numel() / x.size(-1), x.size(-1)});
  if (rows && !overlaps) {
    backend_of(x).norm({.x = as_rows(x), .norm = row_norm(options), .out = *rows});
  } else {
    view::copy(run_norm(x, options, out.dtype()), out);
  }
  storage_of(out).mark_changed();
}

Tensor layer_norm(const Tensor& x, const Tensor& gain, const Tensor& bias, double epsilon) {
  return normalize(x, {.gain = gain, .bias = bias, .epsilon = epsilon});
}

Tensor rms_norm(const Tensor& x, const Tensor& gain, double epsilon) {
  return normalize(x, {.gain = gain, .epsilon = epsilon, .kind = NormKind::rms});
}

}  // namespace weft
