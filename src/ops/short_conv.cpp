#include "weft/ops/short_conv.h"

#include "core/delta_kernel_args.h"
#include "ops/shared.h"
#include "weft/ops/creation.h"
#include "weft/ops/reduce.h"

namespace weft {

using namespace ops;

namespace {

constexpr int64_t most_taps = 16;
enum ConvInput { input_x, input_weight, conv_inputs, saved_packed_weight = conv_inputs };

/// Returns the result's shape.
Shape check_conv(std::string_view op, const Tensor& x, const Tensor& weight, int64_t tap_limit) {
  check_floating(op, "x", x);
  check_floating(op, "the weight", weight);
  check_device(op, x, weight);
  if (x.rank() != 4 || weight.rank() != 4 || x.size(2) != weight.size(0) ||
      x.size(3) != weight.size(2)) {
    fail<ShapeError>(op, "x (B, T, d, in) and weight (d, out, in, taps) do not fit: {} and {}",
                     x.shape(), weight.shape());
  }
  if (weight.size(3) < 1 || weight.size(3) > tap_limit) {
    fail<ShapeError>(op, "there must be from 1 to {} taps, not {}", tap_limit, weight.size(3));
  }
  return {x.size(0), x.size(1), x.size(2), weight.size(1)};
}

/// A (B, T, d, channels) tensor that is stored with d fastest.
Tensor empty_by_channel(const Shape& shape, const Tensor& like) {
  return view::transpose(
      Tensor::empty({shape[0], shape[1], shape[3], shape[2]}, like.dtype(), like.device()));
}

ShortConvArgs arguments(const Tensor& x, const Tensor& weight, const Tensor& result) {
  return {.x = view::transpose(x),
          .weight = view::contiguous(view::permute(weight, {1, 2, 3, 0}), compute_dtype(x.dtype())),
          .out = view::transpose(result)};
}

Tensor composite_conv(const Tensors& inputs) {
  const Tensor &x = inputs[input_x], &weight = inputs[input_weight];
  const int64_t taps = weight.size(3);
  const Tensor padded = pad(widened(x), {{.before = taps - 1}, {}, {}});
  const Tensor windows = unsqueeze(unfold(padded, 1, taps), 3);  // (B, T, d, 1, in, taps)
  return cast(sum(windows * weight, {4, 5}), x.dtype());
}

void conv_backward(Backward& pass) {
  if (Backward::is_differentiated()) return pass.give_through(conv_inputs, composite_conv);
  const Tensor x = pass.saved(input_x), packed = pass.saved(saved_packed_weight);
  const Tensor d_out = view::transpose(pass.gradient());
  if (pass.wants(input_weight)) {
    const Tensor d_weight = empty_like(packed);
    backend_of(x).short_conv_weights({view::transpose(x), d_out, d_weight});
    pass.give(input_weight, view::permute(d_weight, {3, 0, 1, 2}));
  }
  if (!pass.wants(input_x)) return;
  // A state that is compressed is updated too, so it has a gradient for the kernel to add.
  const Tensor addend = pass.take_pending(input_x);
  const Tensor d_x = empty_by_channel(x.shape(), x);
  backend_of(x).short_conv({.x = d_out,
                            .weight = view::contiguous(view::transpose(packed, 0, 1)),
                            .backwards = true,
                            .addend = addend.defined() ? view::transpose(addend) : addend,
                            .out = view::transpose(d_x)});
  pass.give(input_x, d_x);
}

void check_history(std::string_view op, const Tensor& x, const PagedHistory& history) {
  const auto fits = [&](const Tensor& part, DType dtype, int rank) {
    return part.defined() && part.dtype() == dtype && part.rank() == rank && part.numel() > 0 &&
           part.is_contiguous() && part.device() == x.device();
  };
  const auto& [inputs, page_table, lengths, page_size] = history;
  if (!fits(inputs, DType::f32, 3) || !fits(page_table, DType::i32, 2) ||
      !fits(lengths, DType::i32, 1) || inputs.size(1) != PagedHistory::depth ||
      inputs.size(2) != x.size(2) * x.size(3) || page_table.size(0) != x.size(0) ||
      lengths.size(0) != x.size(0)) {
    fail<ShapeError>(op,
                     "the history does not fit x, {}: it has inputs {}, pages {} and lengths {}",
                     describe(x), describe(inputs), describe(page_table), describe(lengths));
  }
  if (page_size < 1 || page_size % PagedHistory::depth != 0) {
    fail<ArgumentError>(op, "a page must be a multiple of {} tokens, not {}", PagedHistory::depth,
                        page_size);
  }
}

}  // namespace

Tensor short_conv(const Tensor& x, const Tensor& weight) {
  constexpr std::string_view op = "short_conv";
  const Shape shape = check_conv(op, x, weight, most_taps);
  if (x.numel() == 0 || weight.numel() == 0) {
    return record(zeros(shape, x.dtype(), x.device()),
                  {op, {x, weight}, {}, [](Backward&) {}, [](const Tensors&) { return Tensor(); }});
  }
  if (any_tangent(x, weight)) return composite_conv({x, weight});
  Tensor result = empty_by_channel(shape, x);
  const ShortConvArgs args = arguments(x, weight, result);
  backend_of(x).short_conv(args);
  if (!any_tracked(x, weight)) return result;
  return record(std::move(result), {op, {x, weight}, {x, weight, args.weight}, conv_backward});
}

Tensor cached_short_conv(const Tensor& x, const Tensor& weight, const PagedHistory& history) {
  constexpr std::string_view op = "cached_short_conv";
  const Shape shape = check_conv(op, x, weight, PagedHistory::depth + 1);
  if (any_tracked(x, weight)) fail<UnsupportedError>(op, "it has no derivative; use NoGrad");
  check_history(op, x, history);
  Tensor result = empty_by_channel(shape, x);
  if (result.numel() == 0) return result;
  ShortConvArgs args = arguments(x, weight, result);
  const Shape by_channel = {history.inputs.size(0), PagedHistory::depth, x.size(3), x.size(2)};
  args.history = {view::reshape(history.inputs, by_channel), history.page_table, history.lengths,
                  history.page_size};
  backend_of(x).short_conv(args);
  storage_of(history.inputs).mark_changed();
  return result;
}

}  // namespace weft
