#include <algorithm>

#include "core/formulas.h"
#include "ops/projection.h"
#include "weft/ops/creation.h"
#include "weft/ops/loss.h"
#include "weft/ops/reduce.h"

namespace weft {

using namespace ops;

namespace {

Tensor checked_targets(std::string_view op, const Tensor& targets, const Tensor& rows,
                       int64_t classes) {
  if (classes == 0) fail<ShapeError>(op, "there are no classes");
  if (targets.shape() != leading_shape(rows)) {
    fail<ShapeError>(op, "{} needs targets of shape {}, not {}", rows.shape(), leading_shape(rows),
                     targets.shape());
  }
  return checked_indices(op, targets, classes, rows.device(), NegativeIndices::ignored);
}

/// The total over the targets that count. It divides on the device, so a step can be replayed.
Tensor finish(const Tensor& total, const Tensor& ids, LossReduction reduction) {
  if (reduction == LossReduction::sum) return total;
  const Tensor counted = Tensor::empty(ids.shape(), total.dtype(), ids.device());
  map_into(counted, Formula::less_equal, {0, ids});
  return total / maximum(sum(counted), 1);
}

Tensor composite_losses(const Tensor& logits, const Tensor& ids) {
  const Tensor is_target = unsqueeze(ids, 1) == arange(logits.size(1), DType::i32, ids.device());
  return sum(where(is_target, -log_softmax(widened(logits)), 0), -1);
}

void losses_backward(Backward& pass) {
  const Tensor ids = pass.saved(1);
  if (Backward::is_differentiated()) {
    return pass.give_through(1, [&](const Tensors& in) { return composite_losses(in[0], ids); });
  }
  const Tensor& g = pass.gradient();
  const Tensor logits = view::contiguous(pass.saved(0));
  const Tensor d_logits = empty_like(logits);
  const bool is_uniform = g.stride(0) == 0;  // as it is under a sum or a mean
  backend_of(g).cross_entropy(
      {.logits = logits,
       .targets = ids,
       .losses = empty_like(g),
       .d_logits = d_logits,
       .scale = is_uniform ? view::narrow(g, 0, 0, 1) : ones({1}, g.dtype(), g.device())});
  if (!is_uniform) map_into(d_logits, Formula::multiply, {d_logits, view::unsqueeze(g, 1)});
  pass.give(0, d_logits);
}

/// The loss of each row of logits (rows, V).
Tensor row_losses(const Tensor& logits, const Tensor& ids) {
  if (logits.numel() == 0 || any_tangent(logits)) return composite_losses(logits, ids);
  Tensor losses = Tensor::empty(ids.shape(), compute_dtype(logits.dtype()), logits.device());
  backend_of(logits).cross_entropy({.logits = logits, .targets = ids, .losses = losses});
  if (!any_tracked(logits)) return losses;
  return record(losses, {"cross_entropy", {logits}, {logits, ids}, losses_backward});
}

Tensor composite_head_losses(const Projection& head, const Tensors& inputs, const Tensor& ids) {
  const Tensor logits = head.composite(inputs);
  return row_losses(reshape(logits, {ids.numel(), logits.size(-1)}), ids);
}

// Multiplies the logits' gradients, which lie in [-1, 1], so that f16 keeps the small ones.
constexpr double d_logits_scale = 4096;

/// The losses of a head, and those of the summed loss's gradients, times d_logits_scale, that
/// have been allocated.
struct HeadResults {
  Tensor losses, d_rows, d_weight, d_bias;
};

void run_chunks(const Projection& head, const Tensors& inputs, const Tensor& ids,
                int64_t chunk_rows, HeadResults& results, bool wants_bias) {
  const Tensor x = as_rows(inputs[input_x]);
  const Tensor weight = head.weight_operand(inputs[input_weight]);
  const Device& device = x.device();
  const int64_t classes = weight.size(0);
  const DType wide = results.losses.dtype();
  // Rows that start on 16-byte bounds let the products use wide loads.
  const Tensor buffer = Tensor::empty({std::min(chunk_rows, x.size(0)), (classes + 7) / 8 * 8},
                                      head.is_mixed() ? DType::f16 : wide, device);
  const bool differentiates = results.d_rows.defined() || results.d_weight.defined() || wants_bias;
  const Tensor scale = differentiates ? full({1}, d_logits_scale, wide, device) : Tensor();

  for (int64_t start = 0; start < x.size(0); start += buffer.size(0)) {
    const int64_t count = std::min(buffer.size(0), x.size(0) - start);
    const auto chunk = [&](const Tensor& all) { return view::narrow(all, 0, start, count); };
    const Tensor rows =
        head.row_operand(chunk(x), inputs[input_gain], inputs[input_shift], head.is_mixed());
    const Tensor logits = view::narrow(view::narrow(buffer, 0, 0, count), 1, 0, classes);
    device.backend().matmul({.a = view::unsqueeze(rows, 0),
                             .b = view::unsqueeze(view::transpose(weight), 0),
                             .out = view::unsqueeze(logits, 0),
                             .bias = inputs[input_bias]});
    device.backend().cross_entropy({.logits = logits,
                                    .targets = chunk(ids),
                                    .losses = chunk(results.losses),
                                    .d_logits = differentiates ? logits : Tensor(),
                                    .scale = scale});
    if (results.d_rows.defined()) weight_product_into(chunk(results.d_rows), logits, weight);
    if (results.d_weight.defined()) {
      product_into(results.d_weight, view::transpose(logits), rows, start > 0);
    }
    if (wants_bias) results.d_bias = autograd::combine(results.d_bias, column_sums(logits), wide);
  }
}

enum SavedByHead { saved_ids = projection_inputs, saved_d_rows, saved_d_weight, saved_d_bias };

void head_backward(Backward& pass, const Projection& head) {
  if (Backward::is_differentiated()) {
    return pass.give_through(projection_inputs, [&](const Tensors& inputs) {
      return sum(composite_head_losses(head, inputs, pass.saved(saved_ids)));
    });
  }
  const Tensor factor = pass.gradient() / d_logits_scale;
  if (pass.wants(input_bias)) pass.give(input_bias, pass.saved(saved_d_bias) * factor);
  if (pass.wants(input_weight)) {
    const Tensor d_weight = pass.saved(saved_d_weight);
    if (const Tensor sums = pass.accumulator(input_weight); sums.defined()) {
      const Operand operands[] = {d_weight, factor, sums};
      map_into(sums, Formula::multiply_add, operands, factor.dtype());
    } else {
      pass.give(input_weight, d_weight * factor);
    }
  }
  if (Projection::wants_rows(pass)) head.give_row_gradient(pass, pass.saved(saved_d_rows) * factor);
}

/// The sum of the losses. Its gradients are computed now, and backward only scales them.
Tensor summed_head_loss(const Projection& head, const Tensors& inputs, const Tensor& ids,
                        int64_t chunk_rows) {
  const Tensor& weight = inputs[input_weight];
  const auto allocate = [&](bool wanted, const Shape& shape) {
    return wanted ? Tensor::empty(shape, compute_dtype(head.dtype()), ids.device()) : Tensor();
  };
  const bool wants_rows = std::any_of(inputs.begin(), inputs.begin() + input_weight, needs_grad);
  HeadResults results{.losses = allocate(true, ids.shape()),
                      .d_rows = allocate(wants_rows, {ids.numel(), weight.size(1)}),
                      .d_weight = allocate(needs_grad(weight), weight.shape())};
  run_chunks(head, inputs, ids, chunk_rows, results, needs_grad(inputs[input_bias]));

  Tensors saved = inputs;
  saved.insert(saved.end(), {ids, results.d_rows, results.d_weight, results.d_bias});
  return record(sum(results.losses), {"linear_cross_entropy", inputs, saved,
                                      [head](Backward& pass) { head_backward(pass, head); }});
}

/// Each row's loss. Each has a gradient of its own to come, so backward computes the logits again.
Tensor head_losses(const Projection& head, Tensors inputs, const Tensor& ids, int64_t chunk_rows) {
  if (std::none_of(inputs.begin(), inputs.end(), needs_grad)) {
    HeadResults results{Tensor::empty(ids.shape(), compute_dtype(head.dtype()), ids.device())};
    run_chunks(head, inputs, ids, chunk_rows, results, false);
    return results.losses;
  }
  const Tensors row_chunks = split(reshape(inputs[input_x], {ids.numel(), -1}), chunk_rows);
  const Tensors id_chunks = split(ids, chunk_rows);
  const auto chunk_losses = [head](const Tensors& in) {
    return composite_head_losses(head, in, in.back());
  };
  Tensors losses;
  inputs.emplace_back();
  for (size_t chunk = 0; chunk < row_chunks.size(); ++chunk) {
    inputs[input_x] = row_chunks[chunk];
    inputs.back() = id_chunks[chunk];
    losses.push_back(checkpoint(chunk_losses, inputs));
  }
  return concat(losses);
}

Tensor reduce_losses(const Tensor& losses, const Tensor& ids, const Shape& shape,
                     LossReduction reduction) {
  if (reduction == LossReduction::none) return reshape(losses, shape);
  return finish(sum(losses), ids, reduction);
}

}  // namespace

Tensor cross_entropy(const Tensor& logits, const Tensor& targets, LossReduction reduction) {
  constexpr std::string_view op = "cross_entropy";
  check_floating(op, "the logits", logits);
  if (logits.rank() == 0) fail<ShapeError>(op, "the logits need an axis of classes");
  const Tensor ids = checked_targets(op, targets, logits, logits.size(-1));
  const Tensor losses = row_losses(reshape(logits, {ids.numel(), logits.size(-1)}), ids);
  return reduce_losses(losses, ids, targets.shape(), reduction);
}

Tensor linear_cross_entropy(const Tensor& x, const Tensor& weight, const Tensor& targets,
                            const LinearCrossEntropyOptions& options) {
  constexpr std::string_view op = "linear_cross_entropy";
  const Projection head(op, x, weight, options.norm, options.bias);
  if (options.chunk_rows <= 0) {
    fail<ArgumentError>(op, "chunk_rows must be positive, not {}", options.chunk_rows);
  }
  const Tensor ids = checked_targets(op, targets, x, weight.size(0));
  const Tensors inputs = Projection::inputs(x, weight, options.norm, options.bias);
  const bool is_plain =
      x.numel() == 0 || std::any_of(inputs.begin(), inputs.end(), any_tangent<Tensor>);
  if (!is_plain && options.reduction != LossReduction::none) {
    return finish(summed_head_loss(head, inputs, ids, options.chunk_rows), ids, options.reduction);
  }
  const Tensor losses = is_plain ? composite_head_losses(head, inputs, ids)
                                 : head_losses(head, inputs, ids, options.chunk_rows);
  return reduce_losses(losses, ids, targets.shape(), options.reduction);
}

}  // namespace weft
