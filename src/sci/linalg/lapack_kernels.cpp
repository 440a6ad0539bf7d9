// The CPU's kernels: LAPACK, and plain loops where a call would cost more than its work.
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "backend/cpu/thread_pool.h"
#include "sci/lapack.h"
#include "sci/linalg/kernels.h"

namespace weft::linalg::dense {
namespace {

using lapack::checked_info;
using lapack::checked_size;
using lapack::matrix_at;
using lapack::RealOf;

/// Calls task(T(), i) for each matrix. Small ones are shared among threads; LAPACK shares out a
/// large one by itself.
template <class Task>
void for_each_matrix(const Tensor& a, const Task& task) {
  const int64_t entries = a.size(1) * a.size(2);
  const int64_t side = std::min(a.size(1), a.size(2));
  lapack::with_element_type(a.dtype(), [&](auto zero) {
    const auto run = [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) task(zero, i);
    };
    if (entries > 96 * 96) return run(0, a.size(0));
    cpu::parallel_ranges(a.size(0), 16 * entries * side, run);
  });
}

/// The exponent of a number's larger part, as frexp counts it; 0 unless it is finite.
template <class T>
int binary_exponent(T x) {
  int exponent = 0;
  const auto larger = std::max(std::abs(std::real(x)), std::abs(std::imag(x)));
  if (std::isfinite(larger)) std::frexp(larger, &exponent);
  return exponent;
}

template <class T>
T times_power_of_two(T x, int exponent) {
  if constexpr (ComplexNumber<T>) {
    return {std::ldexp(x.real(), exponent), std::ldexp(x.imag(), exponent)};
  } else {
    return std::ldexp(x, exponent);
  }
}

/// What is left to eliminate is kept multiplied by `carried`, the last pivot's significand.
template <class T>
void fraction_free_lu(T* a, int m, int n, int32_t* pivots) {
  const auto size = [](T x) { return std::abs(std::real(x)) + std::abs(std::imag(x)); };
  T carried = 1;
  for (int k = 0; k < std::min(m, n); ++k) {
    T* column = a + k * m;
    int best = k;
    for (int i = k + 1; i < m; ++i) {
      if (size(column[i]) > size(column[best]) || std::isnan(size(column[i]))) best = i;
    }
    pivots[k] = best;
    for (int j = 0; j < n; ++j) std::swap(a[k + j * m], a[best + j * m]);
    const T pivot = column[k];
    const int shift = -binary_exponent(pivot);
    const T significand = pivot == T(0) ? carried : times_power_of_two(pivot, shift);
    for (int i = k + 1; i < m && pivot != T(0); ++i) {
      const T lead = times_power_of_two(column[i], shift);
      for (int j = k + 1; j < n; ++j) {
        const T kept = significand * a[i + j * m];
        const T removed = lead * a[k + j * m];
        // A fused multiply-add would leave the rounding error of one of two equal products.
        a[i + j * m] =
            kept == removed && std::isfinite(size(kept)) ? T(0) : (kept - removed) / carried;
      }
      column[i] /= pivot;
    }
    for (int j = k; j < n; ++j) a[k + j * m] /= carried;
    carried = significand;
  }
}

template <class T>
void substitute_by_loops(const TriangularKernel& system, const T* a, T* b) {
  const int64_t n = system.b.size(1);
  const int64_t down = system.a.stride(1);
  const int64_t across = system.a.stride(2);
  for (T* x = b; x < b + n * system.b.size(2); x += n) {
    for (int64_t step = 0; step < n; ++step) {
      const int64_t i = system.lower ? step : n - 1 - step;
      const int64_t first = system.lower ? 0 : i + 1;
      T rest = x[i];
      for (int64_t j = first; j < first + step; ++j) rest -= a[i * down + j * across] * x[j];
      x[i] = system.unit ? rest : rest / a[i * (down + across)];
    }
  }
}

/// Calls routine(work, count) to learn the size of its workspace, and again to run.
template <class T, class Routine>
void with_workspace(const Routine& routine) {
  T wanted = 0;
  routine(&wanted, -1);
  std::vector<T> work(static_cast<size_t>(std::real(wanted) * 1.001) + 1);  // f32 may round it down
  checked_info("qr", routine(work.data(), checked_size(std::ssize(work))));
}

}  // namespace

void LuKernel::on_cpu() const {
  const lapack_int m = checked_size(a.size(1));
  const lapack_int n = checked_size(a.size(2));
  const lapack_int steps = std::min(m, n);
  for_each_matrix(a, [&]<class T>(T, int64_t i) {
    int32_t* swaps = host_pointer<int32_t>(pivots) + i * steps;
    if (std::max(m, n) <= most_fraction_free) {
      return fraction_free_lu(matrix_at<T>(a, i), m, n, swaps);
    }
    WEFT_LAPACK(T, getrf_work)(LAPACK_COL_MAJOR, m, n, matrix_at<T>(a, i), m, swaps);
    for (lapack_int k = 0; k < steps; ++k) swaps[k] = std::clamp(swaps[k] - 1, k, m - 1);
  });
}

void RowOrderKernel::on_cpu() const {
  const int64_t m = rows.size(1);
  const int64_t steps = pivots.size(1);
  for (int64_t i = 0; i < rows.size(0); ++i) {
    const int32_t* swaps = host_pointer<int32_t>(pivots) + i * steps;
    int32_t* order = host_pointer<int32_t>(rows) + i * m;
    std::iota(order, order + m, 0);
    for (int64_t step = 0; step < steps; ++step) {
      const int64_t k = inverse ? steps - 1 - step : step;
      if (swaps[k] < 0 || swaps[k] >= m) {
        fail<IndexError>("lu_solve", "pivot {} is outside the {} rows", swaps[k], m);
      }
      std::swap(order[k], order[swaps[k]]);
    }
  }
}

void DeterminantKernel::on_cpu() const {
  const int64_t n = diagonal.size(1);
  for_each_matrix(view::unsqueeze(diagonal, 2), [&]<class T>(T, int64_t i) {
    const T* factors = host_pointer<T>(diagonal) + i * n;
    const int32_t* swaps = host_pointer<int32_t>(pivots) + i * n;
    T product = 1;
    int exponent = 0;
    for (int64_t k = 0; k < n; ++k) {
      const int own = binary_exponent(factors[k]);
      product *= times_power_of_two(swaps[k] == k ? factors[k] : -factors[k], -own);
      const int drift = binary_exponent(product);
      product = times_power_of_two(product, -drift);
      exponent += own + drift;
    }
    const RealOf<T> size = std::abs(product);
    host_pointer<T>(det)[i] = size == 0 ? T(0) : times_power_of_two(product, exponent);
    host_pointer<T>(sign)[i] = size == 0 ? T(0) : product / size;
    host_pointer<RealOf<T>>(logarithm)[i] =
        std::log(2.0 * size) + (exponent - 1) * std::numbers::ln2;
  });
}

void CholeskyKernel::on_cpu() const {
  const lapack_int n = checked_size(a.size(1));
  for_each_matrix(a, [&]<class T>(T, int64_t i) {
    T* matrix = matrix_at<T>(a, i);
    const int64_t info = WEFT_LAPACK(T, potrf_work)(LAPACK_COL_MAJOR, 'U', n, matrix, n);
    if (info > 0) matrix[(info - 1) * (n + 1)] = 0;
  });
}

void TriangularKernel::on_cpu() const {
  const lapack_int n = checked_size(b.size(1));
  const lapack_int columns = checked_size(b.size(2));
  // LAPACK takes a row-major matrix as the transpose of a column-major one.
  const bool by_columns = a.stride(1) == 1 && a.stride(2) >= n;
  const bool by_rows = a.stride(2) == 1 && a.stride(1) >= n;
  const bool is_small = n == 1 || int64_t{n} * n <= 4096 / columns;
  if (!is_small && !by_columns && !by_rows) {
    return TriangularKernel{view::contiguous(a), b, lower, unit}.on_cpu();
  }
  for_each_matrix(b.size(2) > n ? b : a, [&]<class T>(T, int64_t i) {
    const T* matrix = host_pointer<T>(a) + i * a.stride(0);
    T* x = matrix_at<T>(b, i);
    if (is_small) return substitute_by_loops(*this, matrix, x);
    const lapack_int info = WEFT_LAPACK(T, trtrs_work)(
        LAPACK_COL_MAJOR, lower == by_columns ? 'L' : 'U', by_columns ? 'N' : 'T', unit ? 'U' : 'N',
        n, columns, matrix, checked_size(a.stride(by_columns ? 2 : 1)), x, n);
    if (info != 0)
      std::fill_n(x, int64_t{n} * columns, std::numeric_limits<RealOf<T>>::quiet_NaN());
  });
}

void QrKernel::on_cpu() const {
  const lapack_int m = checked_size(a.size(1));
  const lapack_int n = checked_size(a.size(2));
  const lapack_int steps = std::min(m, n);
  for_each_matrix(a, [&]<class T>(T, int64_t i) {
    std::vector<T> tau(steps);
    T* matrix = matrix_at<T>(a, i);
    with_workspace<T>([&](T* work, lapack_int count) {
      return WEFT_LAPACK(T, geqrf_work)(LAPACK_COL_MAJOR, m, n, matrix, m, tau.data(), work, count);
    });
    if (!q.defined()) return;
    std::copy_n(matrix, int64_t{m} * steps, matrix_at<T>(q, i));
    with_workspace<T>([&](T* work, lapack_int count) {
      return WEFT_LAPACK_EITHER(T, orgqr_work, ungqr_work)(
          LAPACK_COL_MAJOR, m, q.size(2), steps, matrix_at<T>(q, i), m, tau.data(), work, count);
    });
  });
}

void EighKernel::on_cpu() const {
  const lapack_int n = checked_size(a.size(1));
  for_each_matrix(a, [&]<class T>(T, int64_t i) {
    const lapack_int info = WEFT_LAPACK_EITHER(T, syevd, heevd)(
        LAPACK_COL_MAJOR, vectors.defined() ? 'V' : 'N', 'L', n, matrix_at<T>(a, i), n,
        host_pointer<RealOf<T>>(values) + i * n);
    host_pointer<int32_t>(unconverged)[i] = checked_info("eigh", info);
  });
  if (vectors.defined()) view::copy(view::transpose(a), view::transpose(vectors));
}

void SvdKernel::on_cpu() const {
  const lapack_int m = checked_size(a.size(1));
  const lapack_int n = checked_size(a.size(2));
  const char job = !u.defined() ? 'N' : u.size(2) > n ? 'A' : 'S';
  for_each_matrix(a, [&]<class T>(T, int64_t i) {
    const lapack_int info = WEFT_LAPACK(T, gesdd)(LAPACK_COL_MAJOR, job, m, n, matrix_at<T>(a, i),
                                                  m, host_pointer<RealOf<T>>(values) + i * n,
                                                  u.defined() ? matrix_at<T>(u, i) : nullptr, m,
                                                  u.defined() ? matrix_at<T>(vh, i) : nullptr, n);
    host_pointer<int32_t>(unconverged)[i] = checked_info("svd", info);
  });
}

}  // namespace weft::linalg::dense
