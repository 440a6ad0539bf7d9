// The 2-norm. A long vector's length is that of the vector of its pieces' lengths.
#include <array>
#include <cmath>
#include <numeric>

#include "backend/cpu/thread_pool.h"
#include "sci/linalg/derivative.h"

namespace weft::linalg::dense {
namespace {

template <class T>
double sum_of_scaled_squares(const T* x, int64_t count, double scale) {
  constexpr int64_t lanes = 8;  // independent sums, which the compiler keeps in vectors
  std::array<double, lanes> sums{};
  const auto term = [&](int64_t i) { return (x[i] * scale) * (x[i] * scale); };
  int64_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    for (int64_t lane = 0; lane < lanes; ++lane) sums[lane] += term(i + lane);
  }
  double rest = 0;
  for (; i < count; ++i) rest += term(i);
  return std::accumulate(sums.begin(), sums.end(), rest);
}

template <class T>
void measure_lengths(const Tensor& x, const Tensor& lengths) {
  const int64_t inner = x.size(1);
  const int64_t count = x.size(2);
  const T* entries = host_pointer<T>(x);
  T* results = host_pointer<T>(lengths);
  const Shape from = x.strides();
  const Shape to = lengths.strides();
  cpu::parallel_ranges(lengths.numel(), count, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const T* vector = entries + i / inner * from[0] + i % inner * from[1];
      double squares = sum_of_scaled_squares(vector, count, 1);
      const double scale = squares > 0x1p1000 ? 0x1p-600 : squares < 0x1p-900 ? 0x1p600 : 1;
      if (scale != 1) squares = sum_of_scaled_squares(vector, count, scale);
      results[i / inner * to[0] + i % inner * to[1]] = static_cast<T>(std::sqrt(squares) / scale);
    }
  });
}

/// For a contiguous real matrix.
Tensor row_lengths(const Tensor& x) {
  const int64_t rows = x.size(0);
  const int64_t n = x.size(1);
  constexpr int64_t piece = LengthKernel::most_entries;
  const Tensor lengths = Tensor::empty({rows, ceil_div(n, piece)}, x.dtype(), x.device());
  const auto measure = [&](int64_t first, int64_t pieces, int64_t size) {
    if (pieces * size == 0) return;
    const Tensor part =
        view::strided(x, {rows, pieces, size}, {n, piece, 1}, x.offset() + first * piece);
    sci::run_kernel(x.device(), LengthKernel{part, view::narrow(lengths, 1, first, pieces)});
  };
  measure(0, n / piece, piece);
  measure(n / piece, 1, n % piece);
  return n > piece ? row_lengths(lengths) : lengths;
}

Tensors length_tangent(const Evaluation& at, const Tensor& dx) {
  const Tensor& length = at.results[0];
  const Tensor direction = at.a / where(length == 0, 1, length);
  return {sum(real(conj(direction) * dx), 1, true)};
}

}  // namespace

void LengthKernel::on_cpu() const {
  x.dtype() == DType::f32 ? measure_lengths<float>(x, lengths)
                          : measure_lengths<double>(x, lengths);
}

Tensor euclidean_norm(const Tensor& x, const Axes& axes, bool keepdims) {
  std::array<bool, Shape::max_rank> reduced{};
  if (!axes.list) reduced.fill(true);
  for (const int64_t given : axes.list.value_or(Shape())) {
    const int axis = ops::checked_axis("norm", x.shape(), given);
    if (std::exchange(reduced[axis], true))
      fail<ShapeError>("norm", "axis {} is given twice", axis);
  }
  Shape order;  // the kept axes, and then the others
  Shape shape;
  int kept = 0;
  for (int axis = 0; axis < x.rank(); ++axis) {
    order.insert(reduced[axis] ? order.rank() : kept++, axis);
    if (keepdims || !reduced[axis]) shape.push_back(reduced[axis] ? 1 : x.size(axis));
  }
  const Tensor vectors = reshape(permute(x, order), {shape.numel(), -1});
  const Tensor packed = view::contiguous(detach(vectors));
  const Tensor parts = is_complex(x.dtype()) ? view::reshape(view::as_real(packed),
                                                             {packed.size(0), 2 * packed.size(1)})
                                             : packed;
  return reshape(with_derivative("norm", {vectors, {row_lengths(parts)}}, length_tangent)[0],
                 shape);
}

}  // namespace weft::linalg::dense
