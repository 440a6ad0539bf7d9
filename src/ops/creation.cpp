#include "weft/ops/creation.h"

#include <algorithm>
#include <cmath>

#include "core/backend.h"
#include "core/fail.h"
#include "core/view.h"
#include "ops/checks.h"
#include "weft/ops/in_place.h"

namespace weft {

Tensor full(const Shape& shape, const Operand& value, DType dtype, const Device& device) {
  ops::check_not_quantized("full", dtype);
  Tensor result = Tensor::empty(shape, dtype, device);
  assign(result, value);
  return result;
}

Tensor zeros(const Shape& shape, DType dtype, const Device& device) {
  return full(shape, 0, dtype, device);
}

Tensor ones(const Shape& shape, DType dtype, const Device& device) {
  return full(shape, 1, dtype, device);
}

Tensor full_like(const Tensor& x, const Operand& value) {
  return full(x.shape(), value, x.dtype(), x.device());
}

Tensor zeros_like(const Tensor& x) { return full_like(x, 0); }
Tensor ones_like(const Tensor& x) { return full_like(x, 1); }

Tensor arange(double start, double stop, double step, DType dtype, const Device& device) {
  ops::check_not_quantized("arange", dtype);
  const double count = std::ceil((stop - start) / step);
  if (!std::isfinite(count) || !std::isfinite(step) || count > 0x1p56) {
    fail<ArgumentError>("arange", "cannot count from {} to {} in steps of {}", start, stop, step);
  }
  if (is_complex(dtype)) {
    return view::contiguous(arange(start, stop, step, real_dtype(dtype), device), dtype);
  }
  Tensor result = Tensor::empty({static_cast<int64_t>(std::max(count, 0.0))}, dtype, device);
  if (count > 0) device.backend().arange(start, step, result);
  return result;
}

Tensor arange(int64_t count, DType dtype, const Device& device) {
  return arange(0, static_cast<double>(count), 1, dtype, device);
}

}  // namespace weft
