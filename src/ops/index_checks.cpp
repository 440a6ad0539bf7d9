// Checking and converting the indices and values that indexing ops take.
#include "ops/places.h"
#include "weft/ops/creation.h"
#include "weft/ops/reduce.h"

namespace weft {

using namespace ops;

namespace {

void check_integer_indices(std::string_view op, const Tensor& indices) {
  if (!indices.defined() || !is_integer(indices.dtype())) {
    fail<ArgumentError>(op, "indices must be integers, but are {}", describe(indices));
  }
}

/// A GPU has no 64-bit arithmetic, so this looks at the two halves of each index.
Tensor narrow_by_halves(const Tensor& indices) {
  const Tensor halves =
      view::reshape(view::reinterpret(view::contiguous(indices), DType::i32), {indices.numel(), 2});
  const Tensor low = view::select(halves, 1, 0);
  const Tensor high = view::select(halves, 1, 1);
  const Tensor excess = is_signed(indices.dtype()) ? high + (low < 0) : maximum(high != 0, low < 0);
  return view::reshape(where(excess, INT32_MAX, low), indices.shape());
}

void check_bounds(std::string_view op, const Tensor& indices, int64_t size, bool may_wait) {
  if (indices.numel() == 0) return;
  const auto is_outside = [size = static_cast<double>(size)](double index) {
    return index < -size || index >= size;
  };
  if (!indices.device().is_cpu() && size > 0) {
    // The range covers the whole block, so a fault may lie outside this view.
    const auto& range = storage_of(indices).uploaded_range;
    if (range ? !is_outside(range->lowest) && !is_outside(range->highest) : !may_wait) return;
  }
  for (const double bound : index_bounds(indices)) {
    if (!is_outside(bound)) continue;
    // On a GPU the bounds are those of i32.
    if (!indices.device().is_cpu()) check_bounds(op, to(indices, Device::cpu()), size, true);
    fail<IndexError>(op, "index {:.0f} is outside an axis of size {}", bound, size);
  }
}

void check_index_device(std::string_view op, const Tensor& indices, const Device& device) {
  if (!indices.device().is_cpu() && indices.device() != device) {
    fail<ArgumentError>(op, "the indices are on {}, and the data is on another device, {}",
                        indices.device().info().id, device.info().id);
  }
}

}  // namespace

std::array<double, 2> ops::index_bounds(const Tensor& indices) {
  if (indices.device().is_cpu()) return {min(indices).item<double>(), max(indices).item<double>()};
  const Tensor narrow = narrow_indices("index", indices, indices.device());
  const std::vector<double> bounds = stack({min(narrow), max(narrow)}).to_vector<double>();
  return {bounds[0], bounds[1]};
}

Tensor ops::narrow_indices(std::string_view op, const Tensor& indices, const Device& device) {
  check_integer_indices(op, indices);
  check_index_device(op, indices, device);
  Tensor narrow = indices;
  if (byte_size(indices.dtype()) == 8) {
    narrow = indices.device().is_cpu()
                 ? clamp(indices, is_signed(indices.dtype()) ? INT32_MIN : 0, INT32_MAX)
                 : narrow_by_halves(indices);
  } else if (indices.dtype() == DType::u32) {
    narrow = minimum(indices, INT32_MAX);
  }
  return to(cast(narrow, DType::i32), device);
}

Tensor ops::axis_indices(std::string_view op, const Tensor& indices, int64_t size,
                         const Device& device) {
  check_integer_indices(op, indices);
  check_index_device(op, indices, device);
  if (size > INT32_MAX) fail<UnsupportedError>(op, "{} entries are more than i32 counts", size);
  check_bounds(op, indices, size, false);
  // Those on the CPU are now known to fit.
  return narrow_indices(op, indices.device().is_cpu() ? cast(indices, DType::i32) : indices,
                        device);
}

Tensor ops::values_like(std::string_view op, const Tensor& x, const Operand& values) {
  const DType dtype = x.dtype();
  check_not_quantized(op, dtype);
  if (!is_complex(dtype) &&
      (values.tensor.defined() ? is_complex(values.tensor.dtype()) : values.is_complex)) {
    fail<ArgumentError>(op, "complex values do not fit a destination of {}", dtype);
  }
  if (values.tensor.defined()) {
    check_device(op, x, values.tensor);
    return cast(values.tensor, dtype);
  }
  if (byte_size(dtype) <= 4) return full({}, values.number, dtype, x.device());
  // The host has the arithmetic for wider types.
  const Tensor number =
      values.is_integer && is_integer(dtype)
          ? Tensor::from<uint64_t>({values.integer_bits}, {})
          : view::as_complex(Tensor::from<double>({values.number, values.imaginary}, {2}));
  const bool takes_real_part = is_complex(number.dtype()) && !is_complex(dtype);
  return to(cast(takes_real_part ? view::select(view::as_real(number), 0, 0) : number, dtype),
            x.device());
}

void check_index_range(const Tensor& indices, int64_t size) {
  check_integer_indices("index", indices);
  check_bounds("index", indices, size, true);
}

}  // namespace weft
