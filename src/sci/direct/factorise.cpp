// Sparse LU, Cholesky and QR: the checks and permutations around Eigen's factorisations.
#include <algorithm>

#include "sci/direct/structure.h"
#include "sci/eigen/sparse_factors.h"

namespace weft::sparse {
namespace {

// The matrix with its rows and columns in the analysis's order.
template <class T>
HostCsr<T> reordered(std::string_view op, const HostCsr<T>& a, const Analysis::State& analysis) {
  check_same_places(op, analysis.places, a);
  return a.permuted(analysis.order, analysis.order);
}

// Makes the triangles of a reordered matrix those of the matrix itself.
template <class T>
Triangles<T> undo_reordering(Triangles<T> triangles, const std::vector<int>& order) {
  for (std::vector<int>* places : {&triangles.rows, &triangles.columns}) {
    const std::vector<int> reordered_places = *places;
    for (size_t i = 0; i < order.size(); ++i) (*places)[order[i]] = reordered_places[i];
  }
  return triangles;
}

// Whether some pivot is nothing but the rounding of the terms that cancelled in it.
template <class T>
bool has_lost_pivot(const Triangles<T>& f) {
  // Errors gather over the elimination. The cap spares large matrices that are only
  // ill-conditioned.
  const double rounding = std::clamp(f.lower.rows(), 4, 10000) * host::result_epsilon(DType::f64);
  for (int i = 0; i < f.lower.rows(); ++i) {
    double terms = 0;
    for (int entry = f.lower.starts[i]; entry < f.lower.starts[i + 1]; ++entry) {
      const std::span<const int> row = f.upper.row(f.lower.indices[entry]);
      const auto found = std::ranges::lower_bound(row, i);
      if (found == row.end() || *found != i) continue;
      terms += std::abs(f.lower.values[entry] * f.upper.values[&*found - f.upper.indices.data()]);
    }
    const double pivot = std::abs(f.upper.values[f.upper.starts[i]]);
    if (!(pivot > rounding * terms)) return true;
  }
  return false;
}

}  // namespace

Factors lu(const Matrix& a, const Analysis& analysis, double pivot_threshold) {
  if (!(pivot_threshold >= 0 && pivot_threshold <= 1)) {
    fail<ArgumentError>("lu", "the pivot threshold must be from 0 to 1, but is {}",
                        pivot_threshold);
  }
  const Analysis::State& state = analysis.state();
  const Refactor again = [=](const Matrix& other) { return lu(other, analysis, pivot_threshold); };
  return host::with_double(a.dtype(), [&]<class T>(T) {
    std::optional<Triangles<T>> triangles =
        eigen::lu(reordered("lu", read_csr<T>("lu", a), state), pivot_threshold,
                  state.method != Ordering::colamd);
    if (!triangles || has_lost_pivot(*triangles)) {
      fail<LinAlgError>("lu", "the matrix is singular: elimination left a zero pivot");
    }
    return make_factors(a, undo_reordering(std::move(*triangles), state.order), true, again);
  });
}

Factors lu(const Matrix& a, Ordering method) { return lu(a, Analysis(a, method)); }

Factors cholesky(const Matrix& a, const Analysis& analysis) {
  constexpr std::string_view op = "cholesky";
  check_square_matrix(op, a);
  const Refactor again = [=](const Matrix& other) { return cholesky(other, analysis); };
  return host::with_double(a.dtype(), [&]<class T>(T) {
    const HostCsr<T> values = read_csr<T>(op, a);
    check_hermitian(op, values, a);
    std::optional<Triangles<T>> triangles =
        eigen::cholesky(reordered(op, values, analysis.state()));
    if (!triangles || has_lost_pivot(*triangles)) {
      fail<LinAlgError>(op, "the matrix is not positive definite");
    }
    return make_factors(a, undo_reordering(std::move(*triangles), analysis.state().order), true,
                        again);
  });
}

Factors cholesky(const Matrix& a, Ordering method) { return cholesky(a, Analysis(a, method)); }

Tensor solve(const Matrix& a, const Tensor& b, Ordering method) { return lu(a, method).solve(b); }

struct Qr::State {
  Matrix r;  // on a's device, in its precision
  std::vector<int> order;
  int64_t rank;
  HostMap solve, q, q_adjoint;

  Tensor apply(const HostMap& map, const Tensor& b) const {
    host::refuse_tracked("qr", b);
    return host::Home("qr", r.values(), b)(map(b));
  }
};

Qr::Qr(const Matrix& a, const QrOptions& options) {
  host::refuse_tracked("qr", a.values());
  if (options.tolerance && !(*options.tolerance >= 0)) {
    fail<ArgumentError>("qr", "the tolerance must not be negative, but is {}", *options.tolerance);
  }
  const host::Home home("qr", a.values());
  state_ = host::with_double(a.dtype(), [&]<class T>(T) {
    const HostCsr<T> values = read_csr<T>("qr", a);
    const int m = values.rows(), n = values.columns;
    std::vector<double> lengths(n + size_t{1});
    for (size_t k = 0; k < values.values.size(); ++k) {
      lengths[values.indices[k]] =
          std::hypot(lengths[values.indices[k]], std::abs(values.values[k]));
    }
    const double rounding = std::max(20.0 * (a.rows() + n) * host::result_epsilon(DType::f64),
                                     16 * host::result_epsilon(a.dtype()));
    const double tolerance = options.tolerance.value_or(rounding * std::ranges::max(lengths));

    const std::vector<int> first_order = column_ordering(values, options.ordering);
    const auto f = std::make_shared<eigen::QrFactors<T>>(eigen::qr(
        values.permuted({}, first_order), std::max(tolerance, std::numeric_limits<double>::min())));
    for (int& column : f->order) column = first_order[column];
    const Matrix r = to(cast(to_format(f->r.matrix(), Format::csc), home.dtype()), home.device());
    f->r.starts.resize(f->rank + 1);  // the rest of its rows are empty

    const auto least_squares = [f, m, n](const T* b, T* x) {
      std::vector<T> work(b, b + m);
      f->apply_q(work.data(), true);
      work.resize(f->rank);
      work.resize(n);
      substitute(f->r, linalg::Triangle::upper, false, work.data());
      for (int j = 0; j < n; ++j) x[f->order[j]] = work[j];
    };
    const auto rotation = [&](bool adjoint) {
      return host_map<T>("qr", {m, m}, [f, m, adjoint](const T* b, T* x) {
        std::copy_n(b, m, x);
        f->apply_q(x, adjoint);
      });
    };
    return std::make_shared<State>(State{r, f->order, f->rank,
                                         host_map<T>("qr", {n, m}, least_squares), rotation(false),
                                         rotation(true)});
  });
}

Tensor Qr::solve(const Tensor& b) const { return state_->apply(state_->solve, b); }
Tensor Qr::apply_q(const Tensor& b, bool adjoint) const {
  return state_->apply(adjoint ? state_->q_adjoint : state_->q, b);
}
int64_t Qr::rank() const { return state_->rank; }
Matrix Qr::r() const { return state_->r; }
Tensor Qr::permutation() const { return index_vector(state_->order, state_->r.device()); }

}  // namespace weft::sparse
