#include "ops/projection.h"

#include "weft/ops/linear.h"
#include "weft/ops/precision.h"

namespace weft::ops {

Projection::Projection(std::string_view op, const Tensor& x, const Tensor& weight,
                       const std::optional<NormOptions>& norm, const Tensor& bias) {
  check_floating(op, "x", x);
  check_floating(op, "the weight", weight);
  check_device(op, x, weight);
  if (x.rank() == 0 || weight.rank() != 2 || x.size(-1) != weight.size(1)) {
    fail<ShapeError>(op, "x (…, in) and weight (out, in) do not fit: {} and {}", x.shape(),
                     weight.shape());
  }
  check_optional(op, "the bias", bias, {weight.size(0)}, x);
  if (norm) {
    check_norm(op, x, *norm);
    norm_.emplace(*norm);
  }
  is_mixed_ = MixedPrecision::is_enabled() && x.dtype() != DType::f64 &&
              (weight.dtype() == DType::f32 || weight.dtype() == DType::f16);
  dtype_ = is_mixed_ ? DType::f16 : promote(x.dtype(), weight.dtype());
}

Tensors Projection::inputs(const Tensor& x, const Tensor& weight,
                           const std::optional<NormOptions>& norm, const Tensor& bias) {
  return {x, norm ? norm->gain : Tensor(), norm ? norm->bias : Tensor(), weight, bias};
}

Tensor Projection::weight_operand(const Tensor& weight) const {
  if (!is_mixed_ || weight.dtype() == DType::f16) return weight;
  const Tensor copy = half_copy(weight);
  return copy.defined() ? copy : view::contiguous(weight, DType::f16);
}

Tensor Projection::row_operand(const Tensor& x, const Tensor& gain, const Tensor& shift,
                               bool as_dtype) const {
  if (norm_) return as_rows(run_norm(x, norm_->with(gain, shift), dtype_));
  return as_rows(as_dtype && x.dtype() != dtype_ ? view::contiguous(x, dtype_) : x);
}

Tensor Projection::composite(const Tensors& inputs) const {
  Tensor rows = widened(inputs[input_x]);
  if (norm_) rows = normalize(rows, norm_->with(inputs[input_gain], inputs[input_shift]));
  const Tensor product = matmul(rows, transpose(widened(inputs[input_weight])));
  return inputs[input_bias].defined() ? product + inputs[input_bias] : product;
}

bool Projection::wants_rows(const Backward& pass) {
  return pass.wants(input_x) || pass.wants(input_gain) || pass.wants(input_shift);
}

DType Projection::row_gradient_dtype(const Backward& pass) const {
  return norm_ ? dtype_ : pass.dtype(input_x);
}

void Projection::give_row_gradient(Backward& pass, const Tensor& d_rows) const {
  if (norm_) return give_norm_gradients(pass, *norm_, d_rows);
  pass.give(input_x, view::reshape(d_rows, pass.shape(input_x)));
}

void product_into(const Tensor& out, const Tensor& a, const Tensor& b, bool accumulate) {
  const Tensor result = view::unsqueeze(out, 0);
  backend_of(out).matmul({.a = view::unsqueeze(a, 0),
                          .b = view::unsqueeze(b, 0),
                          .out = result,
                          .residual = accumulate ? result : Tensor()});
}

Tensor column_sums(const Tensor& matrix) {
  Tensor sums = Tensor::empty({matrix.size(1)}, compute_dtype(matrix.dtype()), matrix.device());
  backend_of(matrix).reduce({.reduction = Reduction::sum,
                             .x = view::unsqueeze(matrix, 0),
                             .out = view::unsqueeze(sums, 0)});
  return sums;
}

}  // namespace weft::ops
