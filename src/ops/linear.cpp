#include "weft/ops/linear.h"

#include <utility>

#include "core/formulas.h"
#include "ops/projection.h"

namespace weft {

using namespace ops;

namespace {

constexpr int input_residual = projection_inputs;
enum SavedByLinear { saved_weight_operand = projection_inputs, saved_pre_activation };

/// x (…, n) as (1, rows, n); undefined if x is.
Tensor as_one_batch(const Tensor& x) {
  return x.defined() ? view::reshape(x, {1, x.numel() / x.size(-1), x.size(-1)}) : x;
}

void give_weight_gradient(Backward& pass, const Tensor& rows, const Tensor& d_z) {
  if (const Tensor sums = pass.accumulator(input_weight); sums.defined()) {
    return product_into(sums, view::transpose(d_z), rows, true);
  }
  const Tensor d_weight =
      Tensor::empty(pass.shape(input_weight), pass.dtype(input_weight), d_z.device());
  product_into(d_weight, view::transpose(d_z), rows);
  pass.give(input_weight, d_weight);
}

void linear_backward(Backward& pass, const Projection& projection, Activation activation) {
  pass.give(input_residual, pass.gradient());
  if (Backward::is_differentiated()) {
    return pass.give_through(projection_inputs, [&](const Tensors& inputs) {
      return activate(projection.composite(inputs), activation);
    });
  }
  Tensor d_z = as_rows(pass.gradient());
  if (activation != Activation::none) {
    const Tensor d_out = std::exchange(d_z, empty_like(d_z));
    map_into(d_z, activation_backward_formula(activation),
             {as_rows(pass.saved(saved_pre_activation)), d_out});
  }
  if (pass.wants(input_bias)) pass.give(input_bias, column_sums(d_z));
  // Both products would round it as they read, again for each tile.
  if (projection.is_mixed()) d_z = view::contiguous(d_z, DType::f16);
  // Normalising the rows again spares storing a tensor for every layer.
  Tensor rows;
  if (Projection::wants_rows(pass)) {
    const Tensor weight = pass.saved(saved_weight_operand);
    const Tensor d_rows = Tensor::empty({d_z.size(0), weight.size(1)},
                                        projection.row_gradient_dtype(pass), d_z.device());
    weight_product_into(d_rows, d_z, weight);
    rows = projection.give_row_gradient(pass, d_rows, pass.wants(input_weight));
  }
  if (pass.wants(input_weight)) {
    give_weight_gradient(pass, rows.defined() ? rows : projection.saved_rows(pass), d_z);
  }
}

/// A gated product as separate ops, for all that the kernel's gate does not cover.
Tensor linear_then_gate(const Tensor& x, const Tensor& weight, const LinearOptions& options,
                        DType dtype) {
  const Tensor halves =
      linear(x, weight, {.norm = options.norm, .bias = options.bias, .dtype = dtype});
  const Tensor y = gate(halves, options.activation);
  return options.residual.defined() ? cast(y + options.residual, dtype) : y;
}

}  // namespace

Tensor linear(const Tensor& x, const Tensor& weight, const LinearOptions& options) {
  const Projection projection("linear", x, weight, options.norm, options.bias);
  const Tensor& residual = options.residual;
  const Activation activation = options.activation;
  Shape shape = x.shape();
  if (options.gated && weight.size(0) % 2 != 0) {
    fail<ShapeError>("linear", "a gated weight needs an even count of rows, not {}",
                     weight.shape());
  }
  shape[-1] = weight.size(0) / (options.gated ? 2 : 1);
  check_optional("linear", "the residual", residual, shape, x);
  const DType dtype =
      options.dtype.value_or(residual.defined() ? residual.dtype() : projection.dtype());
  if (!is_floating(dtype)) fail<ArgumentError>("linear", "the result cannot be {}", dtype);

  const RowNorm norm = options.norm ? row_norm(*options.norm) : RowNorm();
  const bool is_empty = x.numel() == 0 || weight.numel() == 0;
  if (options.gated && (is_empty || options.bias.defined() || residual.defined() ||
                        any_tracked(x, norm.gain, norm.bias, weight))) {
    return linear_then_gate(x, weight, options, dtype);
  }
  if (is_empty || any_tangent(x, norm.gain, norm.bias, weight, options.bias, residual)) {
    const Tensor y =
        activate(projection.composite(Projection::inputs(x, weight, options.norm, options.bias)),
                 activation);
    return cast(residual.defined() ? y + residual : y, dtype);
  }

  const Tensor operand = projection.weight_operand(weight);
  Tensor result = Tensor::empty(shape, dtype, x.device());
  MatmulArgs args{.b = view::strided(operand, {1, operand.size(1), operand.size(0)},
                                     {0, operand.stride(1), operand.stride(0)}, operand.offset()),
                  .out = as_one_batch(result),
                  .bias = options.bias,
                  .activation = activation,
                  .residual = as_one_batch(residual),
                  .gated = options.gated};
  if (!any_tracked(x, norm.gain, norm.bias, weight, options.bias, residual)) {
    args.a = as_one_batch(x);
    args.norm = options.norm ? &norm : nullptr;
    backend_of(x).matmul(args);
    return result;
  }

  args.a = as_one_batch(projection.row_operand(x, norm.gain, norm.bias, false));
  if (activation != Activation::none) args.pre_activation = empty_like(args.out);
  backend_of(x).matmul(args);

  autograd::Rule rule{.op = "linear",
                      .inputs = Projection::inputs(x, weight, options.norm, options.bias)};
  rule.saved = rule.inputs;
  rule.saved.insert(rule.saved.end(), {operand, args.pre_activation});
  rule.inputs.push_back(residual);
  rule.backward = [projection, activation](Backward& pass) {
    linear_backward(pass, projection, activation);
  };
  return record(std::move(result), std::move(rule));
}

}  // namespace weft
