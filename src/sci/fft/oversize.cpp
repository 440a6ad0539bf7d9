// One line that is larger than a GPU's binding, from shorter transforms and ops that can be cut.
#include <bit>
#include <cmath>
#include <numbers>

#include "sci/fft/kernels.h"
#include "sci/fft/transform.h"
#include "weft/ops/complex.h"
#include "weft/ops/creation.h"
#include "weft/ops/elementwise.h"
#include "weft/ops/rearrange.h"

namespace weft::fft {
namespace {

Tensor forward_along(const Tensor& x, int axis) {
  return transform_axis(x, {Domain::complex, axis, x.size(axis), false, 1});
}

/// The line as a matrix: columns, a turn of each entry, and then rows.
Tensor by_columns_and_rows(const Tensor& line, int64_t rows) {
  const int64_t columns = line.numel() / rows;
  const Tensor steps = unsqueeze(arange(rows, DType::i32, line.device()), 1) *
                       arange(columns, DType::i32, line.device());
  const Tensor turns = polar(1.0, steps * (-2 * std::numbers::pi / line.numel()));
  const Tensor turned = forward_along(reshape(line, {rows, columns}), 0) * turns;
  return flatten(transpose(forward_along(turned, 1)));
}

/// Bluestein's convolution. The host makes its sequences, which depend on the length alone.
Tensor by_chirp(const Tensor& line) {
  const int64_t n = line.numel();
  const auto padded = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(2 * n - 1)));
  const Chirp sequences = {Tensor::empty({n}, line.dtype()), Tensor::empty({padded}, line.dtype())};
  sequences.on_cpu();
  const Tensor chirp = to(sequences.chirp, line.device());
  const Tensor response = forward_along(to(sequences.filter, line.device()), 0);
  const Tensor product = forward_along(pad(line * chirp, {{0, padded - n}}), 0) * response;
  return conj(slice(forward_along(conj(product), 0), 0, 0, n)) * chirp / padded;
}

}  // namespace

Tensor transform_oversize_line(const Tensor& line, const AxisTransform& transform) {
  const auto [domain, axis, n, inverse, scale] = transform;
  Tensor points = cast(line, complex_dtype(line.dtype()));
  if (domain == Domain::hermitian) {
    points = concat({points, conj(flip(slice(points, 0, 1, (n + 1) / 2), {0}))});
  }
  if (inverse) points = conj(points);
  auto rows = static_cast<int64_t>(std::sqrt(n));
  while (n % rows != 0) --rows;
  // A few very long rows would each need a convolution of their own.
  const Tensor terms = rows >= 16 ? by_columns_and_rows(points, rows) : by_chirp(points);
  if (domain == Domain::hermitian) return real(terms) * scale;
  return slice(inverse ? conj(terms) : terms, 0, 0, domain == Domain::real ? n / 2 + 1 : n) * scale;
}

}  // namespace weft::fft
