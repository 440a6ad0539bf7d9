#include "sci/matrix_functions/square.h"

#include "sci/spectral/operands.h"
#include "weft/ops/linear.h"

namespace weft::linalg {

template <class T>
void Square<T>::shift(T amount) {
  for (int i = 0; i < n; ++i) (*this)(i, i) += amount;
}

template <class T>
void Square<T>::scale(T factor) {
  for (T& value : values) value *= factor;
}

template <class T>
void Square<T>::add(T factor, const Square& other) {
  for (size_t i = 0; i < values.size(); ++i) values[i] += factor * other.values[i];
}

template <class T>
Square<T> Square<T>::block(int first, int size) const {
  Square result(size);
  for (int j = 0; j < size; ++j) std::copy_n(&(*this)(first, first + j), size, &result(0, j));
  return result;
}

template <class T>
void Square<T>::set_block(int first, const Square& block) {
  for (int j = 0; j < block.n; ++j) std::copy_n(&block(0, j), block.n, &(*this)(first, first + j));
}

template <class T>
Square<T> Square<T>::operator*(const Square& other) const {
  // Read by rows, each is its transpose.
  const Tensor product = matmul(Tensor::from(other.values, {n, n}), Tensor::from(values, {n, n}));
  Square result(n);
  product.read_as(dtype_of<T>(), std::as_writable_bytes(std::span(result.values)));
  return result;
}

template <class T>
Square<T> Square<T>::solve(std::string_view op, Square b) const {
  Square factors = *this;
  std::vector<lapack_int> pivots(n);
  const lapack_int step = lapack::leading(n);
  const lapack_int info =
      is_upper_triangular()
          ? WEFT_DOUBLE_LAPACK(T, trtrs)(LAPACK_COL_MAJOR, 'U', 'N', 'N', n, n, values.data(), step,
                                         b.values.data(), step)
          : WEFT_DOUBLE_LAPACK(T, gesv)(LAPACK_COL_MAJOR, n, n, factors.values.data(), step,
                                        pivots.data(), b.values.data(), step);
  if (lapack::checked_info(op, info) > 0) fail<LinAlgError>(op, "the matrix is singular");
  return b;
}

template <class T>
Square<T> Square<T>::transposed() const {
  Square result(n);
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < n; ++i) result(j, i) = (*this)(i, j);
  }
  return result;
}

template <class T>
double Square<T>::norm() const {
  return WEFT_DOUBLE_LAPACK(T, lange_work)(LAPACK_COL_MAJOR, '1', n, n, values.data(),
                                           lapack::leading(n), nullptr);
}

template <class T>
bool Square<T>::is_upper_triangular() const {
  for (int j = 0; j < n; ++j) {
    for (int i = j + 1; i < n; ++i) {
      if ((*this)(i, j) != 0.0) return false;
    }
  }
  return true;
}

template struct Square<double>;
template struct Square<host::Complex>;

}  // namespace weft::linalg
