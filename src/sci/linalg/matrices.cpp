#include "sci/linalg/matrices.h"

#include <algorithm>

#include "core/rounding.h"

namespace weft::linalg {

Tensor adjoint(const Tensor& a) { return transpose(conj(a)); }

namespace dense {
namespace {

/// " at batch entry (1, 2)", or nothing for a single matrix.
std::string entry_words(Shape batch, int64_t index) {
  for (int axis = batch.rank() - 1; axis >= 0; --axis) {
    const int64_t size = batch[axis];
    batch[axis] = index % size;
    index /= size;
  }
  if (batch.rank() == 0) return "";
  return " at batch entry " + (batch.rank() == 1 ? std::to_string(batch[0]) : to_string(batch));
}

}  // namespace

Tensor as_working_type(std::string_view op, const Tensor& x) {
  ops::check_not_quantized(op, x.dtype());
  if (!x.device().is_cpu() && byte_size(real_dtype(x.dtype())) > 4) {
    fail<UnsupportedError>(op, "{} is not available on {}", x.dtype(), x.device().info().id);
  }
  return is_complex(x.dtype()) || x.dtype() == DType::f64 ? x : cast(x, DType::f32);
}

Tensor as_matrices(std::string_view op, const Tensor& a) {
  if (a.rank() < 2) fail<ShapeError>(op, "a matrix has two axes, but the shape is {}", a.shape());
  return as_working_type(op, a);
}

Tensor as_square_matrices(std::string_view op, const Tensor& a) {
  if (a.rank() >= 2 && a.size(-2) != a.size(-1)) {
    fail<ShapeError>(op, "the matrix must be square, but the shape is {}", a.shape());
  }
  return as_matrices(op, a);
}

System as_system(std::string_view op, const Tensor& a, const Tensor& b) {
  ops::check_device(op, a, b);
  const bool is_vector = b.rank() == 1;
  if (b.rank() == 0 || b.size(is_vector ? 0 : -2) != a.size(-2)) {
    fail<ShapeError>(op, "b needs as many rows as a: {} and {}", a.shape(), b.shape());
  }
  const Tensor columns = as_working_type(op, is_vector ? unsqueeze(b, 1) : b);
  Shape shape;
  try {
    shape = broadcast_shapes(batch_and(a, {1, 1}), columns.shape());
  } catch (const ShapeError&) {
    fail<ShapeError>(op, "batches do not broadcast: {} and {}", a.shape(), b.shape());
  }
  const DType dtype = promote(a.dtype(), columns.dtype());
  return {cast(a, dtype), broadcast_to(cast(columns, dtype), shape), is_vector};
}

Shape batch_and(const Tensor& a, const Shape& rest) {
  Shape shape = ops::leading_shape(a);
  shape.erase(-1);
  for (const int64_t size : rest) shape.push_back(size);
  return shape;
}

double epsilon_of(DType dtype) { return real_dtype(dtype) == DType::f64 ? 0x1p-52 : 0x1p-23; }

Tensor stacked(const Tensor& x, int kept) {
  if (!x.defined()) return x;
  Shape shape = {1};
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (axis < x.rank() - kept) {
      shape[0] *= x.size(axis);
    } else {
      shape.push_back(x.size(axis));
    }
  }
  return view::reshape(detach(x), shape);
}

Tensor column_major(const Tensor& a, int64_t rows, int64_t columns) {
  // A GPU's products read 16 bytes at a time from aligned columns.
  const int64_t padded = a.device().is_cpu() || rows <= 64 ? rows : round_up(rows, 4);
  const Tensor memory = Tensor::empty(batch_and(a, {columns, padded}), a.dtype(), a.device());
  return view::transpose(view::narrow(memory, -1, 0, rows));
}

Tensor column_major_copy(const Tensor& a) {
  Tensor copy = column_major(a, a.size(-2), a.size(-1));
  view::copy(view::transpose(a), view::transpose(copy));
  return copy;
}

Tensor largest_part(const Tensor& a) {
  if (a.numel() == 0) return zeros(batch_and(a), real_dtype(a.dtype()), a.device());
  const Tensor entries = stacked(a.stride(-2) == 1 ? view::transpose(a) : a);
  const Tensor largest = is_complex(a.dtype()) ? max(abs(view::as_real(entries)), {1, 2, 3})
                                               : max(abs(entries), {1, 2});
  return reshape(largest, batch_and(a));
}

Tensor identity_like(const Tensor& a, int64_t rows, int64_t columns) {
  const Tensor identity = eye(rows, columns, 0, real_dtype(a.dtype()), a.device());
  return broadcast_to(cast(identity, a.dtype()), batch_and(a, {rows, columns}));
}

Tensor lower_half(const Tensor& a) { return (tril(a) + tril(a, -1)) * 0.5; }

Tensor hermitian_part(const Tensor& a) { return (a + adjoint(a)) * 0.5; }

Tensor reciprocal_or_zero(const Tensor& x) {
  const Tensor is_zero = x == 0;
  return where(is_zero, 0, 1 / where(is_zero, 1, x));
}

Tensor status_of(const Tensor& bad_pivots, const Tensor& matrices) {
  const Device& device = bad_pivots.device();
  const int64_t count = bad_pivots.size(-1);
  if (bad_pivots.numel() == 0) return zeros(ops::leading_shape(bad_pivots), DType::i32, device);
  const Tensor places = arange(1, static_cast<double>(count + 1), 1, DType::i32, device);
  const Tensor first = min(where(bad_pivots, places, count + 1), -1);
  const Tensor info = where(first > count, 0, first);
  return matrices.defined() ? where(isfinite(largest_part(matrices)), info, Attempt::not_finite)
                            : info;
}

void check_status(std::string_view op, const Tensor& info, Failure failure) {
  const std::vector<int32_t> codes = info.to_vector<int32_t>();
  const auto found = std::ranges::find_if(codes, [](int32_t code) { return code != 0; });
  if (found == codes.end()) return;
  const std::string matrix = "the matrix" + entry_words(info.shape(), found - codes.begin());
  if (*found == Attempt::not_finite) fail<LinAlgError>(op, "{} holds NaN or infinity", matrix);
  if (failure == Failure::singular) {
    fail<LinAlgError>(op, "{} is singular: pivot {} is zero", matrix, *found);
  }
  if (failure == Failure::indefinite) {
    fail<LinAlgError>(op, "{} is not positive definite: its leading minor of order {} is not",
                      matrix, *found);
  }
  fail<LinAlgError>(op, "the iteration did not converge for {}", matrix);
}

void check_finite_matrices(std::string_view op, const Tensor& a) {
  check_status(op, where(isfinite(largest_part(a)), 0, Attempt::not_finite), Failure::singular);
}

}  // namespace dense
}  // namespace weft::linalg
