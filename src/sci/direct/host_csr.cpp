#include "sci/direct/host_csr.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "core/storage.h"
#include "core/view.h"
#include "weft/autograd.h"
#include "weft/ops/creation.h"

namespace weft::sparse {
namespace {

Matrix canonical_csr(const Matrix& a, const Tensor& values) {
  return sum_duplicates(to_format(to(a, Device::cpu()).with_values(values), Format::csr));
}

CsrPlaces places_of_csr(const Matrix& a) {
  return {static_cast<int>(a.columns()), a.indptr().to_vector<int>(), a.indices().to_vector<int>()};
}

}  // namespace

void CsrPlaces::end_row() {
  if (indices.size() > size_t{std::numeric_limits<int>::max()}) {
    fail<UnsupportedError>("sparse", "the result would have 2³¹ entries or more");
  }
  starts.push_back(static_cast<int>(indices.size()));
}

CsrPlaces CsrPlaces::transposed_places(std::vector<int>* sources) const {
  CsrPlaces result{rows(), std::vector<int>(columns + size_t{1}), std::vector<int>(indices.size())};
  for (const int column : indices) ++result.starts[column + 1];
  std::partial_sum(result.starts.begin(), result.starts.end(), result.starts.begin());
  std::vector<int> next = result.starts;
  if (sources != nullptr) sources->resize(indices.size());
  for (int i = 0; i < rows(); ++i) {
    for (int entry = starts[i]; entry < starts[i + 1]; ++entry) {
      const int place = next[indices[entry]]++;
      result.indices[place] = i;
      if (sources != nullptr) (*sources)[place] = entry;
    }
  }
  return result;
}

template <class T>
HostCsr<T> HostCsr<T>::transposed() const {
  std::vector<int> sources;
  HostCsr result{transposed_places(&sources), std::vector<T>(values.size())};
  for (size_t entry = 0; entry < values.size(); ++entry)
    result.values[entry] = values[sources[entry]];
  return result;
}

template <class T>
HostCsr<T> HostCsr<T>::adjoint() const {
  HostCsr result = transposed();
  for (T& value : result.values) value = host::conjugate(value);
  return result;
}

template <class T>
HostCsr<T> HostCsr<T>::permuted(const std::vector<int>& row_order,
                                const std::vector<int>& column_order) const {
  const std::vector<int> places = inverse_order(column_order);
  HostCsr result{{columns}};
  for (int i = 0; i < rows(); ++i) {
    const int source = row_order.empty() ? i : row_order[i];
    for (int entry = starts[source]; entry < starts[source + 1]; ++entry) {
      result.append(places.empty() ? indices[entry] : places[indices[entry]], values[entry]);
    }
    result.end_row();
  }
  return result;
}

template <class T>
std::vector<T> HostCsr<T>::diagonal() const {
  std::vector<T> result(rows());
  for (int i = 0; i < rows(); ++i) {
    for (int entry = starts[i]; entry < starts[i + 1]; ++entry) {
      if (indices[entry] == i) result[i] = values[entry];
    }
  }
  return result;
}

template <class T>
bool HostCsr<T>::is_hermitian(double epsilon) const {
  const std::vector<T> middle = diagonal();
  for (int i = 0; i < rows(); ++i) {
    for (int entry = starts[i]; entry < starts[i + 1]; ++entry) {
      const int j = indices[entry];
      const auto found = std::ranges::lower_bound(row(j), i);
      const bool is_stored = found != row(j).end() && *found == i;
      const T mirrored = is_stored ? values[&*found - indices.data()] : T();
      const double scale = std::sqrt(std::abs(middle[i])) * std::sqrt(std::abs(middle[j]));
      const double rounding = 100 * epsilon * (scale + std::abs(mirrored));
      if (std::abs(values[entry] - host::conjugate(mirrored)) > rounding) return false;
    }
  }
  return true;
}

template <class T>
Matrix HostCsr<T>::matrix() const {
  return Matrix::csr(Tensor::from(values, {std::ssize(values)}), index_vector(indices),
                     index_vector(starts), {rows(), columns});
}

CsrPlaces read_places(const Matrix& a) { return places_of_csr(canonical_csr(a, zeros({a.nnz()}))); }

template <class T>
HostCsr<T> read_csr(std::string_view op, const Matrix& a) {
  const Matrix csr = canonical_csr(a, host::fetch_finite(op, detach(a.values()), dtype_of<T>()));
  return {places_of_csr(csr), csr.values().to_vector<T>()};
}

std::vector<int> inverse_order(const std::vector<int>& order) {
  std::vector<int> places(order.size());
  for (size_t place = 0; place < order.size(); ++place)
    places[order[place]] = static_cast<int>(place);
  return places;
}

std::vector<int> natural_order(int size) {
  std::vector<int> order(size);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

void check_square_matrix(std::string_view op, const Matrix& a) {
  if (a.rows() != a.columns()) {
    fail<ShapeError>(op, "expected a square matrix, but the shape is {}", a.shape());
  }
}

template <class T>
std::vector<T> nonzero_diagonal(std::string_view op, const HostCsr<T>& a) {
  std::vector<T> diagonal = a.diagonal();
  if (const auto zero = std::ranges::find(diagonal, T()); zero != diagonal.end()) {
    fail<LinAlgError>(op, "zero pivot: the diagonal is zero in row {}", zero - diagonal.begin());
  }
  return diagonal;
}

Tensor HostMap::operator()(const Tensor& x) const {
  if (x.rank() < 1 || x.rank() > 2 || x.size(0) != shape[1]) {
    fail<ShapeError>(op, "expected a vector or matrix of {} rows, but the shape is {}", shape[1],
                     x.shape());
  }
  const DType wide = is_complex(x.dtype()) ? DType::c128 : dtype;
  Tensor result = Tensor::empty(x.rank() == 1 ? Shape{shape[0]} : Shape{shape[0], x.size(1)}, wide);
  // A real map takes a complex vector as two real ones.
  const auto as_vectors = [&](const Tensor& matrix) {
    const Tensor parts = wide == dtype ? matrix : view::as_real(matrix);
    const int64_t count = (x.rank() == 1 ? 1 : x.size(1)) * (wide == dtype ? 1 : 2);
    return view::transpose(view::reshape(parts, {matrix.size(0), count}));
  };
  const Tensor inputs = view::contiguous(as_vectors(host::fetch(detach(x), wide)));
  const Tensor outputs = Tensor::empty({inputs.size(0), shape[0]}, dtype);
  for (int64_t i = 0; i < inputs.size(0); ++i) {
    apply(host_pointer(inputs) + byte_size(dtype, i * shape[1]),
          host_pointer(outputs) + byte_size(dtype, i * shape[0]));
  }
  view::copy(outputs, as_vectors(result));
  return result;
}

template struct HostCsr<double>;
template struct HostCsr<host::Complex>;
template HostCsr<double> read_csr(std::string_view, const Matrix&);
template HostCsr<host::Complex> read_csr(std::string_view, const Matrix&);
template std::vector<double> nonzero_diagonal(std::string_view, const HostCsr<double>&);
template std::vector<host::Complex> nonzero_diagonal(std::string_view,
                                                     const HostCsr<host::Complex>&);

}  // namespace weft::sparse
