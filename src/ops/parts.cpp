// Taking parts of a tensor, and putting parts together. Each is the other's derivative.
#include "ops/parts.h"

#include <algorithm>

#include "core/formulas.h"
#include "ops/shared.h"
#include "weft/ops/creation.h"
#include "weft/ops/layout.h"

namespace weft {

using namespace ops;

Tensor ops::take_part(const Tensor& x, const Part& part) {
  return record_linear(
      part.op, x, part.view(x), [&](const Tensor& t) { return take_part(t, part); },
      [part, whole = x.shape()](const Tensor& g) { return place_part(g, part, whole); });
}

Tensor ops::place_part(const Tensor& x, const Part& part, const Shape& whole, double background) {
  check_not_quantized(part.op, x.dtype());
  Tensor result = full(whole, background, x.dtype(), x.device());
  const Tensor target = part.view(result);
  if (part.overlaps) {
    for (int64_t tap = 0; tap < x.size(-1); ++tap) {
      const Tensor sums = view::select(target, -1, tap);
      map_into(sums, Formula::add, {sums, view::select(x, -1, tap)});
    }
  } else {
    view::copy(x, target);
  }
  return record_linear(
      part.op, x, std::move(result), [&](const Tensor& t) { return place_part(t, part, whole); },
      [part](const Tensor& g) { return take_part(g, part); });
}

int ops::first_padded_axis(const Shape& shape, const std::vector<Padding>& widths) {
  if (widths.size() > static_cast<size_t>(shape.rank())) {
    fail<ShapeError>("pad", "{} has fewer than {} axes", shape, widths.size());
  }
  for (const auto& [before, after] : widths) {
    if (std::min(before, after) < 0 || std::max(before, after) > INT64_MAX / 4) {
      fail<ArgumentError>("pad", "cannot pad by {} and {}", before, after);
    }
  }
  return shape.rank() - static_cast<int>(widths.size());
}

namespace {

/// Checks that the tensors differ along `axis` alone, and allocates their join.
Tensor joined_result(const Tensors& tensors, int axis) {
  const Tensor& first = tensors.front();
  Shape shape = first.shape();
  shape[axis] = 0;
  DType dtype = first.dtype();
  for (const Tensor& tensor : tensors) {
    check_device("concat", first, tensor);
    Shape others = tensor.shape();
    if (others.rank() == shape.rank()) others[axis] = shape[axis];
    if (others != shape) {
      fail<ShapeError>("concat", "{} and {} differ outside axis {}", first.shape(), tensor.shape(),
                       axis);
    }
    shape[axis] += tensor.size(axis);
    if (axis == 0 && tensor.dtype() == dtype) continue;  // rows of one quantized type stay packed
    check_not_quantized("concat", dtype);
    check_not_quantized("concat", tensor.dtype());
    dtype = promote(dtype, tensor.dtype());
  }
  return Tensor::empty(shape, dtype, first.device());
}

}  // namespace

Tensor slice(const Tensor& x, int axis, int64_t start, int64_t stop, int64_t step) {
  const int64_t size = x.size(checked_axis("slice", x.shape(), axis));
  if (step <= 0) fail<ArgumentError>("slice", "the step must be positive, not {}", step);
  const auto bound = [&](int64_t at) {
    return std::clamp<int64_t>(at < 0 ? at + size : at, 0, size);
  };
  const int64_t first = bound(start);
  const int64_t count = bound(stop) > first ? (bound(stop) - first - 1) / step + 1 : 0;
  const auto narrow = [=](const Tensor& t) { return view::narrow(t, axis, first, count, step); };
  return any_tracked(x) ? take_part(x, {"slice", narrow}) : narrow(x);
}

Tensor select(const Tensor& x, int axis, int64_t index) {
  const int64_t size = x.size(checked_axis("select", x.shape(), axis));
  const int64_t entry = index < 0 && index >= -size ? index + size : index;
  return take_part(x, {"select", [=](const Tensor& t) { return view::select(t, axis, entry); }});
}

Tensor unfold(const Tensor& x, int axis, int64_t size, int64_t step, int64_t dilation) {
  const int along = checked_axis("unfold", x.shape(), axis);
  const int64_t length = x.size(along);
  if (size <= 0 || step <= 0 || dilation <= 0) {
    fail<ArgumentError>("unfold", "size {}, step {} and dilation {} must all be positive", size,
                        step, dilation);
  }
  if (length == 0 || size - 1 > (length - 1) / dilation) {
    fail<ShapeError>("unfold", "{} taps, {} apart, do not fit axis {} of {}", size, dilation, axis,
                     x.shape());
  }
  const int64_t span = (size - 1) * dilation + 1;
  const auto windows = [=](const Tensor& t) {
    Shape shape = t.shape();
    Shape strides = t.strides();
    shape[along] = (length - span) / step + 1;
    shape.push_back(size);
    strides.push_back(strides[along] * std::min(dilation, length));
    strides[along] *= std::min(step, length);
    return view::strided(t, shape, strides, t.offset());
  };
  return take_part(x, {"unfold", windows, step < span});
}

std::vector<Tensor> split(const Tensor& x, int64_t size, int axis) {
  const int64_t length = x.size(checked_axis("split", x.shape(), axis));
  if (size <= 0) fail<ArgumentError>("split", "the size must be positive, not {}", size);
  std::vector<int64_t> sizes(length / size, size);
  if (length % size != 0 || length == 0) sizes.push_back(length % size);
  return split_sizes(x, sizes, axis);
}

std::vector<Tensor> split_sizes(const Tensor& x, const std::vector<int64_t>& sizes, int axis) {
  const int64_t length = x.size(checked_axis("split", x.shape(), axis));
  Tensors pieces;
  int64_t start = 0;
  for (const int64_t size : sizes) {
    if (size < 0 || size > length - start) break;
    pieces.push_back(slice(x, axis, start, start + size));
    start += size;
  }
  if (pieces.size() != sizes.size() || start != length) {
    fail<ShapeError>("split", "the sizes do not add up to axis {} of {}", axis, x.shape());
  }
  return pieces;
}

Tensor concat(const std::vector<Tensor>& tensors, int axis) {
  if (tensors.empty()) fail<ArgumentError>("concat", "there are no tensors to join");
  const int along = checked_axis("concat", tensors.front().shape(), axis);
  const Tensor result = joined_result(tensors, along);
  std::vector<int64_t> sizes;
  int64_t start = 0;
  for (const Tensor& tensor : tensors) {
    sizes.push_back(tensor.size(along));
    view::copy(tensor, view::narrow(result, along, start, sizes.back()));
    start += sizes.back();
  }
  const auto backward = [sizes, along](Backward& pass) {
    const Tensors pieces = split_sizes(pass.gradient(), sizes, along);
    for (int input = 0; input < pass.input_count(); ++input) pass.give(input, pieces[input]);
  };
  const auto tangent = [&](Tensors tangents) {
    for (size_t i = 0; i < tangents.size(); ++i) {
      if (!tangents[i].defined()) tangents[i] = zeros_like(tensors[i]);
    }
    return concat(tangents, along);
  };
  return record(result,
                {.op = "concat", .inputs = tensors, .backward = backward, .tangent = tangent});
}

Tensor stack(const std::vector<Tensor>& tensors, int axis) {
  if (tensors.empty()) fail<ArgumentError>("stack", "there are no tensors to join");
  Tensors layers;
  for (const Tensor& tensor : tensors) {
    if (tensor.shape() != tensors.front().shape()) {
      fail<ShapeError>("stack", "shapes {} and {} differ", tensors.front().shape(), tensor.shape());
    }
    layers.push_back(unsqueeze(tensor, axis));
  }
  return concat(layers, axis);
}

Tensor pad(const Tensor& x, const std::vector<Padding>& widths, double value) {
  const int first = first_padded_axis(x.shape(), widths);
  Shape whole = x.shape();
  for (int axis = first; axis < x.rank(); ++axis) {
    whole[axis] += widths[axis - first].before + widths[axis - first].after;
  }
  const auto interior = [widths, first, shape = x.shape()](Tensor t) {
    for (int axis = first; axis < shape.rank(); ++axis) {
      t = view::narrow(t, axis, widths[axis - first].before, shape[axis]);
    }
    return t;
  };
  return place_part(x, {"pad", interior}, whole, value);
}

}  // namespace weft
