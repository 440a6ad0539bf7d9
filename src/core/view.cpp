#include "core/view.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "core/backend.h"
#include "core/fail.h"
#include "core/formulas.h"

namespace weft::view {
namespace {

Tensor unchecked(const Tensor& x, const Shape& shape, const Shape& strides, int64_t offset,
                 DType dtype) {
  const TensorImpl& base = x.impl();
  return Tensor(std::make_shared<TensorImpl>(
      TensorImpl{base.device, base.storage, shape, strides, offset, dtype}));
}

Tensor unchecked(const Tensor& x, const Shape& shape, const Shape& strides, int64_t offset) {
  return unchecked(x, shape, strides, offset, x.dtype());
}

void copy_quantized(const Tensor& source, const Tensor& destination) {
  if (source.dtype() != destination.dtype() && !is_floating(destination.dtype())) {
    fail<UnsupportedError>("cast", "{} cannot be cast to {}", source.dtype(), destination.dtype());
  }
  const Tensor rows = check_whole_rows("copy", source);
  if (is_quantized(destination.dtype())) {
    check_whole_rows("copy", destination);
    const Tensor host = Readback(rows).result();
    backend_of(destination).write(destination, {host_pointer(host), storage_of(host).bytes()});
  } else if (destination.is_contiguous()) {
    backend_of(source).dequantize({rows, reshape(destination, rows.shape())});
  } else {
    copy(contiguous(source, destination.dtype()), destination);
  }
}

}  // namespace

Shape contiguous_strides(const Shape& shape) {
  Shape strides = shape;
  int64_t step = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    strides[axis] = step;
    step *= std::max<int64_t>(shape[axis], 1);
  }
  return strides;
}

int64_t extent(const Tensor& x) {
  const TensorImpl& impl = x.impl();
  int64_t last = 0;
  for (int axis = 0; axis < impl.shape.rank(); ++axis) {
    if (impl.shape[axis] == 0) return 0;
    last += (impl.shape[axis] - 1) * std::abs(impl.strides[axis]);
  }
  return last + 1;
}

Tensor strided(const Tensor& x, const Shape& shape, const Shape& strides, int64_t offset) {
  bool fits = shape.rank() == strides.rank() && offset >= 0;
  if (fits && shape.numel() > 0) {
    const auto blocks = static_cast<int64_t>(storage_of(x).bytes() / byte_size(x.dtype()));
    int64_t room = blocks * block_size(x.dtype()) - offset - 1;
    for (int axis = 0; fits && axis < shape.rank(); ++axis) {
      const int64_t steps = shape[axis] - 1;
      fits = strides[axis] >= 0 && (steps == 0 || strides[axis] <= room / steps);
      if (fits) room -= steps * strides[axis];
    }
    fits = fits && room >= 0;
  }
  if (!fits) {
    fail<ShapeError>("view", "shape {} with strides {} at offset {} does not fit in {} bytes",
                     shape, strides, offset, storage_of(x).bytes());
  }
  return unchecked(x, shape, strides, offset);
}

std::optional<Tensor> try_reshape(const Tensor& x, const Shape& shape) {
  if (shape.numel() != x.numel()) {
    fail<ShapeError>("reshape", "{} and {} differ in their number of elements", x.shape(), shape);
  }
  if (x.is_contiguous()) return unchecked(x, shape, contiguous_strides(shape), x.offset());

  // Each run of axes that x walks as one must be covered by whole axes of the new shape.
  Tensor runs = x;
  merge_axes({&runs, 1});
  Shape strides = shape;
  int run = runs.rank() - 1;
  int64_t covered = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    if (covered == runs.size(run) && run > 0) {
      --run;
      covered = 1;
    }
    strides[axis] = covered * runs.stride(run);
    covered *= shape[axis];
    if (runs.size(run) % covered != 0) return std::nullopt;
  }
  return unchecked(x, shape, strides, x.offset());
}

Tensor reshape(const Tensor& x, const Shape& shape) {
  if (std::optional<Tensor> result = try_reshape(x, shape)) return *result;
  return unchecked(contiguous(x), shape, contiguous_strides(shape), 0);
}

Tensor permute(const Tensor& x, const Shape& axes) {
  Shape shape;
  Shape strides;
  unsigned seen = 0;
  for (const int64_t axis : axes) {
    if (axis < -x.rank() || axis >= x.rank()) break;
    const int index = x.shape().index(static_cast<int>(axis));
    seen |= 1U << index;
    shape.push_back(x.size(index));
    strides.push_back(x.stride(index));
  }
  if (axes.rank() != x.rank() || seen != (1U << x.rank()) - 1) {
    fail<ShapeError>("permute", "{} is not an order of the axes of {}", axes, x.shape());
  }
  return unchecked(x, shape, strides, x.offset());
}

Tensor transpose(const Tensor& x, int first, int second) {
  Shape shape = x.shape();
  Shape strides = x.strides();
  std::swap(shape[first], shape[second]);
  std::swap(strides[first], strides[second]);
  return unchecked(x, shape, strides, x.offset());
}

Tensor narrow(const Tensor& x, int axis, int64_t start, int64_t count, int64_t step) {
  const int64_t size = x.size(axis);
  const bool fits =
      start >= 0 && count >= 0 && step > 0 &&
      (count == 0 ? start <= size : start < size && count - 1 <= (size - 1 - start) / step);
  if (!fits) {
    fail<IndexError>("slice", "{} entries from {}, {} apart, do not fit axis {} of {}", count,
                     start, step, axis, x.shape());
  }
  Shape shape = x.shape();
  Shape strides = x.strides();
  shape[axis] = count;
  if (count > 1) strides[axis] *= step;
  return unchecked(x, shape, strides, x.offset() + (count > 0 ? start * x.stride(axis) : 0));
}

Tensor select(const Tensor& x, int axis, int64_t index) {
  if (index < 0 || index >= x.size(axis)) {
    fail<IndexError>("select", "index {} is outside axis {} of {}", index, axis, x.shape());
  }
  Shape shape = x.shape();
  Shape strides = x.strides();
  shape.erase(axis);
  strides.erase(axis);
  return unchecked(x, shape, strides, x.offset() + index * x.stride(axis));
}

Tensor unsqueeze(const Tensor& x, int position) {
  Shape shape = x.shape();
  Shape strides = x.strides();
  shape.insert(position, 1);
  strides.insert(position, position < x.rank() ? x.size(position) * x.stride(position) : 1);
  return unchecked(x, shape, strides, x.offset());
}

Tensor broadcast(const Tensor& x, const Shape& shape) {
  static_cast<void>(shape.numel());  // refuses negative and oversized shapes
  bool fits = x.rank() <= shape.rank();
  Shape strides = shape;
  for (int axis = -shape.rank(); fits && axis < 0; ++axis) {
    const bool kept = -axis <= x.rank() && x.size(axis) == shape[axis];
    fits = kept || -axis > x.rank() || x.size(axis) == 1;
    strides[axis] = kept ? x.stride(axis) : 0;
  }
  if (!fits) fail<ShapeError>("broadcast", "{} does not broadcast to {}", x.shape(), shape);
  return unchecked(x, shape, strides, x.offset());
}

Tensor reinterpret(const Tensor& x, DType dtype) {
  const auto start = static_cast<int64_t>(byte_size(x.dtype(), x.offset()));
  const auto bytes = static_cast<int64_t>(byte_size(x.dtype(), x.numel()));
  const auto unit = static_cast<int64_t>(byte_size(dtype));
  if (!x.is_contiguous() || start % unit != 0 || bytes % unit != 0) {
    fail<ShapeError>("view", "{} is not a whole, aligned run of {}", describe(x), dtype);
  }
  return unchecked(x, {bytes / unit}, {1}, start / unit, dtype);
}

Tensor as_real(const Tensor& x) {
  Shape shape = x.shape();
  Shape strides;
  for (const int64_t stride : x.strides()) strides.push_back(2 * stride);
  shape.push_back(2);
  strides.push_back(1);
  return unchecked(x, shape, strides, 2 * x.offset(), real_dtype(x.dtype()));
}

Tensor as_complex(const Tensor& parts) {
  Shape shape = parts.shape();
  shape.erase(-1);
  const DType dtype = complex_dtype(parts.dtype());
  Shape strides;
  bool aligned = parts.stride(-1) == 1 && parts.offset() % 2 == 0;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    aligned = aligned && (shape[axis] == 1 || parts.stride(axis) % 2 == 0);
    strides.push_back(parts.stride(axis) / 2);
  }
  if (aligned) return unchecked(parts, shape, strides, parts.offset() / 2, dtype);
  Tensor result = Tensor::empty(shape, dtype, parts.device());
  copy(parts, as_real(result));
  return result;
}

bool same(const Tensor& a, const Tensor& b) {
  if (!a.shares_memory_with(b) || a.offset() != b.offset() || a.dtype() != b.dtype() ||
      a.shape() != b.shape()) {
    return false;
  }
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (a.size(axis) > 1 && a.stride(axis) != b.stride(axis)) return false;
  }
  return true;
}

bool may_overlap(const Tensor& a, const Tensor& b) {
  const auto starts_before_end_of = [](const Tensor& x, const Tensor& y) {
    return byte_size(x.dtype(), x.offset()) < byte_size(y.dtype(), y.offset() + extent(y));
  };
  return a.shares_memory_with(b) && starts_before_end_of(a, b) && starts_before_end_of(b, a);
}

Tensor check_whole_rows(std::string_view op, const Tensor& quantized) {
  const int64_t block = block_size(quantized.dtype());
  if (quantized.rank() == 0 || !quantized.is_contiguous() || quantized.size(-1) % block != 0 ||
      quantized.offset() % block != 0) {
    fail<UnsupportedError>(op, "a view of {} must be contiguous rows of whole blocks of {}",
                           describe(quantized), block);
  }
  const int64_t width = quantized.size(-1);
  return reshape(quantized, {width == 0 ? 0 : quantized.numel() / width, width});
}

void copy(const Tensor& source, const Tensor& destination) {
  if (destination.numel() == 0 || same(source, destination)) return;
  if (is_quantized(source.dtype()) || is_quantized(destination.dtype())) {
    return copy_quantized(source, destination);
  }
  if (may_overlap(source, destination)) {
    const Tensor snapshot = Tensor::empty(source.shape(), source.dtype(), source.device());
    copy(source, snapshot);
    return copy(snapshot, destination);
  }
  const Operand input[] = {source};
  backend_of(destination)
      .elementwise(Formula::copy, input, compute_dtype(source.dtype()), destination);
}

void fill(const Tensor& destination, double value) {
  if (destination.numel() == 0) return;
  const Operand input[] = {destination.dtype() == DType::boolean ? double(value != 0) : value};
  backend_of(destination)
      .elementwise(Formula::copy, input, compute_dtype(destination.dtype()), destination);
}

Tensor contiguous(const Tensor& x, DType dtype) {
  if (is_quantized(x.dtype())) check_whole_rows("copy", x);
  if (x.dtype() == dtype && x.is_contiguous()) return x;
  Tensor result = Tensor::empty(x.shape(), dtype, x.device());
  copy(x, result);
  return result;
}

Tensor to_device(const Tensor& x, const Device& device) {
  if (x.device() == device) return x;
  Tensor host = x.device().is_cpu() ? contiguous(x) : Readback(x).result();
  if (device.is_cpu()) return host;
  return Tensor::from_bytes({host_pointer(host), byte_size(host.dtype(), host.numel())},
                            host.shape(), host.dtype(), device);
}

void merge_axes(std::span<Tensor> views) {
  const Shape original = views.front().shape();
  Shape shape;
  Shape innermost;  // of each merged run: the axis whose stride the run takes
  for (int axis = 0; axis < original.rank(); ++axis) {
    if (original[axis] == 1) continue;
    const bool continues_run =
        shape.rank() > 0 && std::all_of(views.begin(), views.end(), [&](const Tensor& x) {
          return x.stride(static_cast<int>(innermost[-1])) == x.stride(axis) * original[axis];
        });
    if (continues_run) {
      shape[-1] *= original[axis];
      innermost[-1] = axis;
    } else {
      shape.push_back(original[axis]);
      innermost.push_back(axis);
    }
  }
  for (Tensor& x : views) {
    Shape strides;
    for (const int64_t axis : innermost) strides.push_back(x.stride(static_cast<int>(axis)));
    x = shape.rank() > 0 ? unchecked(x, shape, strides, x.offset())
                         : unchecked(x, {1}, {1}, x.offset());
  }
}

}  // namespace weft::view
