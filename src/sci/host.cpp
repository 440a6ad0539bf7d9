#include "sci/host.h"

#include <algorithm>
#include <limits>

#include "ops/shared.h"

namespace weft::host {
namespace {

DType rounding_dtype(DType dtype) {
  return dtype == DType::f64 || is_complex(dtype) ? dtype : DType::f32;
}

}  // namespace

double result_epsilon(DType dtype) {
  return real_dtype(dtype) == DType::f64 ? std::numeric_limits<double>::epsilon()
                                         : std::numeric_limits<float>::epsilon();
}

Home::Home(std::string_view op, const Tensor& argument, const Tensor& other)
    : dtype_(rounding_dtype(argument.dtype())), device_(argument.device()) {
  ops::check_device(op, argument, other);
  if (other.defined()) dtype_ = promote(dtype_, rounding_dtype(other.dtype()));
}

Tensor Home::operator()(const Tensor& result) const {
  if (!result.defined()) return result;
  const DType dtype = is_complex(result.dtype()) ? complex_dtype(dtype_) : real_dtype(dtype_);
  return to(contiguous(cast(result, dtype)), device_);
}

Tensor fetch(const Tensor& x, DType dtype) {
  return cast(to(x, Device::cpu()), double_dtype(dtype));
}

Tensor fetch_finite(std::string_view op, const Tensor& x, DType dtype) {
  Tensor values = fetch(x, dtype);
  const Tensor parts = view::contiguous(is_complex(dtype) ? view::as_real(values) : values);
  if (parts.numel() == 0) return values;
  const auto* first = host_pointer<double>(parts);
  if (!std::all_of(first, first + parts.numel(), [](double part) { return std::isfinite(part); })) {
    fail<LinAlgError>(op, "an argument holds NaN or infinity");
  }
  return values;
}

void refuse_tracked(std::string_view op, const Tensor& x) {
  if (autograd::is_tracked(x)) {
    fail<UnsupportedError>(op, "this has no derivative; detach the argument first");
  }
}

void check_square(std::string_view op, const Tensor& x) {
  if (x.rank() < 2 || x.size(-1) != x.size(-2)) {
    fail<ShapeError>(op, "expected square matrices, but the shape is {}", x.shape());
  }
}

Shape batch_shape(const Tensor& matrices, const Shape& last) {
  Shape shape(std::span(matrices.shape().begin(), matrices.rank() - 2));
  for (const int64_t size : last) shape.push_back(size);
  return shape;
}

std::string batch_place(const Tensor& matrices, int64_t entry) {
  return matrices.rank() > 2 ? message(" in batch entry {}", entry) : "";
}

}  // namespace weft::host
