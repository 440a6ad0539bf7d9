// The product of two sparse matrices, a row at a time: first its places, then the values at them.
// The derivatives are such products too, taken at the places of an operand.
#include <algorithm>

#include "ops/shared.h"
#include "sci/direct/host_csr.h"
#include "weft/ops/creation.h"
#include "weft/sci/sparse_direct.h"

namespace weft::sparse {
namespace {

// A CSR matrix on the CPU, whose rows may be unsorted and hold duplicates.
struct CsrRows {
  explicit CsrRows(const Matrix& a) : starts_(a.indptr()), indices_(a.indices()) {}

  // Calls visit(entry, column).
  void each(int64_t row, const auto& visit) const {
    for (int entry = starts[row]; entry < starts[row + 1]; ++entry) visit(entry, indices[entry]);
  }

  Tensor starts_, indices_;
  const int* starts = host_pointer<int>(starts_);
  const int* indices = host_pointer<int>(indices_);
};

// Its values are arbitrary.
Matrix product_places(const Matrix& a, const Matrix& b) {
  const CsrRows left(a), right(b);
  CsrPlaces places;
  std::vector<int> last_row(b.columns(), -1);
  for (int i = 0; i < a.rows(); ++i) {
    left.each(i, [&](int, int k) {
      right.each(k, [&](int, int j) {
        if (std::exchange(last_row[j], i) != i) places.indices.push_back(j);
      });
    });
    std::sort(places.indices.begin() + places.starts.back(), places.indices.end());
    places.end_row();
  }
  return Matrix::csr(Tensor::empty({std::ssize(places.indices)}, DType::u8),
                     index_vector(places.indices), index_vector(places.starts),
                     {a.rows(), b.columns()});
}

template <class T>
Tensor product_values(const Matrix& a, const Matrix& b, const Matrix& places) {
  const CsrRows left(a), right(b), wanted(places);
  const std::vector<T> x = a.values().to_vector<T>(), y = b.values().to_vector<T>();
  std::vector<T> sums(b.columns());
  Tensor result = Tensor::empty({places.nnz()}, dtype_of<T>());
  T* values = host_pointer<T>(result);
  for (int i = 0; i < a.rows(); ++i) {
    wanted.each(i, [&](int, int j) { sums[j] = 0; });
    left.each(i,
              [&](int p, int k) { right.each(k, [&](int q, int j) { sums[j] += x[p] * y[q]; }); });
    wanted.each(i, [&](int entry, int j) { values[entry] = sums[j]; });
  }
  return result;
}

// The entries of a b at `places`. All three are on the CPU, and a and b have one 64-bit dtype.
Tensor sampled_product(const Matrix& left, const Matrix& right, const Matrix& places) {
  const Matrix a = to_format(left, Format::csr), b = to_format(right, Format::csr);
  if (a.dtype() == DType::u64) return product_values<uint64_t>(a, b, places);
  const Tensor values =
      host::with_double(a.dtype(), [&]<class T>(T) { return product_values<T>(a, b, places); });
  // A rule keeps tensors only as saved ones.
  const auto bare = [](const Matrix& m) {
    return m.with_values(view::broadcast(zeros({}), {m.nnz()}));
  };
  const auto backward = [a = bare(a), b = bare(b), c = bare(places)](ops::Backward& pass) {
    const Matrix gradient = c.with_values(pass.gradient());
    if (pass.wants(0))
      pass.give(0, sampled_product(gradient, adjoint(b.with_values(pass.saved(1))), a));
    if (pass.wants(1))
      pass.give(1, sampled_product(adjoint(a.with_values(pass.saved(0))), gradient, b));
  };
  const auto tangent = [&](const ops::Tensors& t) {
    return autograd::combine(
        t[0].defined() ? sampled_product(a.with_values(t[0]), b, places) : t[0],
        t[1].defined() ? sampled_product(a, b.with_values(t[1]), places) : t[1], values.dtype());
  };
  return ops::record(
      values, {"matmul", {a.values(), b.values()}, {a.values(), b.values()}, backward, tangent});
}

}  // namespace

Matrix matmul(const Matrix& a, const Matrix& b) {
  if (a.columns() != b.rows()) {
    fail<ShapeError>("matmul", "inner sizes differ: {} and {}", a.shape(), b.shape());
  }
  ops::check_device("matmul", a.values(), b.values());
  if (a.format() == Format::csc) {
    return transpose(matmul(to_format(transpose(b), Format::csr), transpose(a)));
  }
  const DType dtype = promote(a.dtype(), b.dtype());
  // Unsigned arithmetic wraps, and so serves every integer.
  const DType wide =
      is_floating(dtype) || is_complex(dtype) ? host::double_dtype(dtype) : DType::u64;
  const auto on_host = [&](const Matrix& m) {
    return to_format(cast(to(m, Device::cpu()), wide), Format::csr);
  };
  const Matrix left = on_host(a), right = on_host(b), places = product_places(left, right);
  return to(places.with_values(weft::cast(sampled_product(left, right, places), dtype)),
            a.device());
}

}  // namespace weft::sparse
