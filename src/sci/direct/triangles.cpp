#include "sci/direct/triangles.h"

#include "ops/shared.h"
#include "weft/ops/complex.h"
#include "weft/ops/creation.h"
#include "weft/ops/index.h"
#include "weft/ops/reduce.h"

namespace weft::sparse {

using linalg::Triangle;

struct Factors::State {
  HostMap solve, solve_adjoint;
  std::function<Matrix(Triangle)> triangle;
  std::vector<int> rows, columns;
  int64_t nnz;
  bool is_exact;
  Refactor refactor;
};

namespace {

// Solves with the matrix that `forward` inverts. `system` is that matrix, on the CPU in b's dtype,
// if its values are tracked.
struct TrackedSolver {
  HostMap forward, backward;

  Tensor operator()(const std::optional<Matrix>& system, const Tensor& b) const {
    Tensor x = forward(b);
    const Tensor values = system ? system->values() : Tensor();
    if (!ops::any_tracked(values, b)) return x;
    std::optional<Matrix> places;  // a rule keeps tensors only as saved ones
    if (system) places = system->with_values(view::broadcast(zeros({}), {system->nnz()}));
    const auto pull = [reverse = TrackedSolver{backward, forward}, places](ops::Backward& pass) {
      std::optional<Matrix> adjoint_system;
      if (places) adjoint_system = adjoint(places->with_values(pass.saved(0)));
      const Tensor of_b = reverse(adjoint_system, pass.gradient());
      pass.give(1, of_b);
      if (!pass.wants(0)) return;
      const Tensor terms = take(of_b, places->row_indices(), 0) *
                           weft::conj(take(pass.saved(1), places->column_indices(), 0));
      pass.give(0, -(terms.rank() == 1 ? terms : weft::sum(terms, 1)));
    };
    const auto push = [&](const ops::Tensors& t) {
      const Tensor moved = t[0].defined() ? -matmul(system->with_values(t[0]), x) : t[0];
      return (*this)(system, autograd::combine(moved, t[1], x.dtype()));
    };
    return ops::record(x, {forward.op, {values, b}, {values, system ? x : Tensor()}, pull, push});
  }
};

Tensor solve_either_way(const TrackedSolver& solver, const Matrix& a, const Tensor& b,
                        linalg::Transposition transposition) {
  if (transposition == linalg::Transposition::transpose) {
    return weft::conj(solve_either_way(solver, a, weft::conj(b), linalg::Transposition::adjoint));
  }
  const host::Home home(solver.forward.op, a.values(), b);
  const Tensor wide = host::fetch(b, home.dtype());
  std::optional<Matrix> system;
  if (ops::any_tracked(a.values())) system = cast(to(a, Device::cpu()), wide.dtype());
  if (transposition == linalg::Transposition::none) return home(solver(system, wide));
  if (system) system = adjoint(*system);
  return home(TrackedSolver{solver.backward, solver.forward}(system, wide));
}

Matrix factor_at_home(const Matrix& a, const Matrix& factor) {
  host::refuse_tracked("factors", a.values());
  const host::Home home("factors", a.values());
  return to(cast(to_format(factor, Format::csc), home.dtype()), home.device());
}

}  // namespace

template <class T>
void substitute(const HostCsr<T>& a, Triangle triangle, bool adjoint, T* x) {
  const int is_lower = triangle == Triangle::lower ? 1 : 0;
  for (int step = 0; step < a.rows(); ++step) {
    const int i = (is_lower == 1) != adjoint ? step : a.rows() - 1 - step;
    const int first = a.starts[i] + 1 - is_lower, end = a.starts[i + 1] - is_lower;
    const T pivot = a.values[is_lower == 1 ? end : first - 1];
    T value = x[i];
    if (adjoint) {
      x[i] = value /= host::conjugate(pivot);
      for (int k = first; k < end; ++k) x[a.indices[k]] -= host::conjugate(a.values[k]) * value;
    } else {
      for (int k = first; k < end; ++k) value -= a.values[k] * x[a.indices[k]];
      x[i] = value / pivot;
    }
  }
}

template <class T>
Factors make_factors(const Matrix& a, Triangles<T> triangles, bool is_exact, Refactor refactor) {
  const auto f = std::make_shared<const Triangles<T>>(std::move(triangles));
  const auto solver = [&](bool adjoint) {
    return host_map<T>("solve", a.shape(), [f, adjoint](const T* b, T* x) {
      const std::vector<int>&in = adjoint ? f->columns : f->rows,
            &out = adjoint ? f->rows : f->columns;
      std::vector<T> work(in.size());
      for (size_t i = 0; i < in.size(); ++i) work[in[i]] = b[i];
      if (!adjoint) substitute(f->lower, Triangle::lower, adjoint, work.data());
      substitute(f->upper, Triangle::upper, adjoint, work.data());
      if (adjoint) substitute(f->lower, Triangle::lower, adjoint, work.data());
      for (size_t i = 0; i < out.size(); ++i) x[i] = work[out[i]];
    });
  };
  const auto triangle = [f](Triangle half) {
    return (half == Triangle::lower ? f->lower : f->upper).matrix();
  };
  // Its own values, so that the derivative stays that of what was factored.
  const Matrix kept = ops::any_tracked(a.values()) ? a.with_values(clone(a.values())) : a;
  return {kept, std::make_shared<Factors::State>(
                    Factors::State{solver(false), solver(true), triangle, f->rows, f->columns,
                                   std::ssize(f->lower.values) + std::ssize(f->upper.values),
                                   is_exact, std::move(refactor)})};
}

template void substitute(const HostCsr<double>&, Triangle, bool, double*);
template void substitute(const HostCsr<host::Complex>&, Triangle, bool, host::Complex*);
template Factors make_factors(const Matrix&, Triangles<double>, bool, Refactor);
template Factors make_factors(const Matrix&, Triangles<host::Complex>, bool, Refactor);

void check_same_places(std::string_view op, const CsrPlaces& analysed, const CsrPlaces& given) {
  if (analysed == given) return;
  fail<ArgumentError>(op,
                      "the matrix, ({}, {}) with {} entries, has another pattern than the analysed "
                      "one, ({}, {}) with {}",
                      given.rows(), given.columns, given.indices.size(), analysed.rows(),
                      analysed.columns, analysed.indices.size());
}

Tensor Factors::solve(const Tensor& b, linalg::Transposition transposition) const {
  if (!state_->is_exact) host::refuse_tracked("solve", matrix_.values());
  return solve_either_way({state_->solve, state_->solve_adjoint}, matrix_, b, transposition);
}

LinearOperator Factors::inverse() const {
  return {shape(), host::Home("inverse", matrix_.values()).dtype(),
          [*this](const Tensor& x) { return solve(x); },
          [*this](const Tensor& x) { return solve(x, linalg::Transposition::adjoint); },
          matrix_.device()};
}

Factors Factors::refactor(const Matrix& a) const { return state_->refactor(a); }
Matrix Factors::lower() const { return factor_at_home(matrix_, state_->triangle(Triangle::lower)); }
Matrix Factors::upper() const { return factor_at_home(matrix_, state_->triangle(Triangle::upper)); }
Tensor Factors::row_permutation() const { return index_vector(state_->rows, matrix_.device()); }
Tensor Factors::column_permutation() const {
  return index_vector(state_->columns, matrix_.device());
}
int64_t Factors::nnz() const { return state_->nnz; }

Tensor solve_triangular(const Matrix& a, const Tensor& b,
                        const linalg::TriangularOptions& options) {
  constexpr std::string_view op = "solve_triangular";
  check_square_matrix(op, a);
  const int side = options.triangle == Triangle::lower ? 1 : -1;
  const int nearest = options.unit_diagonal ? 1 : 0;
  const TrackedSolver solver = host::with_double(a.dtype(), [&]<class T>(T) {
    const HostCsr<T> whole = read_csr<T>(op, a);
    const std::vector<T> diagonal =
        options.unit_diagonal ? std::vector<T>(a.rows(), 1) : whole.diagonal();
    const auto half = std::make_shared<HostCsr<T>>(HostCsr<T>{{whole.columns}});
    for (int i = 0; i < whole.rows(); ++i) {
      if (diagonal[i] == 0.0)
        fail<LinAlgError>(op, "the matrix is singular: the diagonal is zero in row {}", i);
      if (side < 0) half->append(i, diagonal[i]);
      for (int k = whole.starts[i]; k < whole.starts[i + 1]; ++k) {
        if ((i - whole.indices[k]) * side > 0) half->append(whole.indices[k], whole.values[k]);
      }
      if (side > 0) half->append(i, diagonal[i]);
      half->end_row();
    }
    const auto one_way = [&](bool adjoint) {
      return host_map<T>(op, a.shape(),
                         [half, adjoint, triangle = options.triangle](const T* in, T* x) {
                           std::copy_n(in, half->rows(), x);
                           substitute(*half, triangle, adjoint, x);
                         });
    };
    return TrackedSolver{one_way(false), one_way(true)};
  });
  if (!ops::any_tracked(a.values())) return solve_either_way(solver, a, b, options.transposition);
  const Tensor is_read = (a.row_indices() - a.column_indices()) * side >= nearest;
  return solve_either_way(solver, a.with_values(where(is_read, a.values(), 0)), b,
                          options.transposition);
}

}  // namespace weft::sparse
