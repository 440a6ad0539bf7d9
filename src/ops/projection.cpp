#include "ops/projection.h"

#include <algorithm>

#include "core/rounding.h"
#include "weft/ops/linear.h"
#include "weft/ops/precision.h"

namespace weft::ops {
namespace {

/// x · weightᵀ or x · weight. Each is the other's derivative, so none unpacks the whole weight.
Tensor times_quantized(const Tensor& x, const Tensor& weight, bool transposed) {
  Shape shape = x.shape();
  shape[-1] = weight.size(transposed ? 0 : 1);
  Tensor result = Tensor::empty(shape, x.dtype(), x.device());
  if (x.numel() == 0 || weight.numel() == 0) {
    view::fill(result, 0);
  } else if (transposed) {
    product_into(as_rows(result), as_rows(x), view::transpose(weight));
  } else {
    weight_product_into(as_rows(result), as_rows(x), weight);
  }
  return record_linear(
      "linear", x, std::move(result),
      [&](const Tensor& t) { return times_quantized(t, weight, transposed); },
      [weight, transposed](const Tensor& g) { return times_quantized(g, weight, !transposed); });
}

}  // namespace

Projection::Projection(std::string_view op, const Tensor& x, const Tensor& weight,
                       const std::optional<NormOptions>& norm, const Tensor& bias) {
  check_floating(op, "x", x);
  check_weight(op, "the weight", weight);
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
  const DType stored = weight.dtype();
  is_mixed_ = MixedPrecision::is_enabled() && x.dtype() != DType::f64 &&
              (stored == DType::f32 || stored == DType::f16 || is_quantized(stored));
  dtype_ = is_mixed_ ? DType::f16 : promote(x.dtype(), weight.dtype());
}

Tensors Projection::inputs(const Tensor& x, const Tensor& weight,
                           const std::optional<NormOptions>& norm, const Tensor& bias) {
  return {x, norm ? norm->gain : Tensor(), norm ? norm->bias : Tensor(), weight, bias};
}

Tensor Projection::weight_operand(const Tensor& weight) const {
  if (!is_mixed_ || weight.dtype() != DType::f32) return weight;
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
  const Tensor& weight = inputs[input_weight];
  const Tensor product = is_quantized(weight.dtype()) ? times_quantized(rows, weight, true)
                                                      : matmul(rows, transpose(widened(weight)));
  return inputs[input_bias].defined() ? product + inputs[input_bias] : product;
}

bool Projection::wants_rows(const Backward& pass) {
  return pass.wants(input_x) || pass.wants(input_gain) || pass.wants(input_shift);
}

DType Projection::row_gradient_dtype(const Backward& pass) const {
  return norm_ ? dtype_ : pass.dtype(input_x);
}

Tensor Projection::give_row_gradient(Backward& pass, const Tensor& d_rows, bool for_rows) const {
  if (!norm_) {
    pass.give(input_x, view::reshape(d_rows, pass.shape(input_x)));
    return for_rows ? saved_rows(pass) : Tensor();
  }
  Tensor rows = for_rows ? Tensor::empty(d_rows.shape(), dtype_, d_rows.device()) : Tensor();
  give_norm_gradients(pass, *norm_, d_rows, rows);
  return rows;
}

Tensor Projection::saved_rows(const Backward& pass) const {
  return row_operand(pass.saved(input_x), pass.saved(input_gain), pass.saved(input_shift),
                     is_mixed_);
}

void product_into(const Tensor& out, const Tensor& a, const Tensor& b, bool accumulate) {
  const Tensor result = view::unsqueeze(out, 0);
  backend_of(out).matmul({.a = view::unsqueeze(a, 0),
                          .b = view::unsqueeze(b, 0),
                          .out = result,
                          .residual = accumulate ? result : Tensor()});
}

// Kernels sum only along a quantized matrix's rows, and this sum runs across them.
void weight_product_into(const Tensor& out, const Tensor& a, const Tensor& weight) {
  if (!is_quantized(weight.dtype())) return product_into(out, a, weight);
  constexpr int64_t most_unpacked = 1 << 22;
  const int64_t rows = weight.size(0);
  const int64_t run = std::min(rows, round_up(ceil_div(most_unpacked, weight.size(1)), 64));
  const Tensor buffer = Tensor::empty(
      {run, weight.size(1)}, a.dtype() == DType::f16 ? DType::f16 : DType::f32, a.device());
  const DType wide = compute_dtype(out.dtype());
  const Tensor sums =
      run == rows || out.dtype() == wide ? out : Tensor::empty(out.shape(), wide, a.device());
  for (int64_t start = 0; start < rows; start += run) {
    const int64_t count = std::min(run, rows - start);
    const Tensor unpacked = view::narrow(buffer, 0, 0, count);
    view::copy(view::narrow(weight, 0, start, count), unpacked);
    product_into(sums, view::narrow(a, 1, start, count), unpacked, start > 0);
  }
  view::copy(sums, out);
}

Tensor column_sums(const Tensor& matrix) {
  Tensor sums = Tensor::empty({matrix.size(1)}, compute_dtype(matrix.dtype()), matrix.device());
  backend_of(matrix).reduce({.reduction = Reduction::sum,
                             .x = view::unsqueeze(matrix, 0),
                             .out = view::unsqueeze(sums, 0)});
  return sums;
}

}  // namespace weft::ops
