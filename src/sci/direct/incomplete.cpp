// Preconditioners that keep part of a factorisation.
#include <algorithm>
#include <queue>

#include "sci/direct/triangles.h"
#include "weft/ops/complex.h"
#include "weft/ops/elementwise.h"
#include "weft/ops/layout.h"
#include "weft/sci/preconditioners.h"

namespace weft::sparse {
namespace {

// The places of both triangles of ILU(level). An entry of a has level 0, and one that two entries
// fill in has one more than the sum of theirs.
CsrPlaces filled_places(const CsrPlaces& a, int64_t level) {
  CsrPlaces filled{a.columns};
  std::vector<int> entry_levels, diagonals, row_levels(a.columns, -1);
  std::priority_queue<int, std::vector<int>, std::greater<>> pending;
  const auto offer = [&](int column, int offered) {
    if (row_levels[column] < 0) pending.push(column);
    if (row_levels[column] < 0 || offered < row_levels[column]) row_levels[column] = offered;
  };
  for (int i = 0; i < a.rows(); ++i) {
    offer(i, 0);
    for (const int column : a.row(i)) offer(column, 0);
    while (!pending.empty()) {
      const int k = pending.top(), own = std::exchange(row_levels[k], -1);
      pending.pop();
      if (k == i) diagonals.push_back(static_cast<int>(filled.indices.size()));
      filled.indices.push_back(k);
      entry_levels.push_back(own);
      if (k >= i || own >= level) continue;
      for (int entry = diagonals[k] + 1; entry < filled.starts[k + 1]; ++entry) {
        if (entry_levels[entry] < level - own)
          offer(filled.indices[entry], own + entry_levels[entry] + 1);
      }
    }
    filled.end_row();
  }
  return filled;
}

// Gaussian elimination that drops whatever falls outside `filled`.
template <class T>
Triangles<T> eliminate_within(std::string_view op, const HostCsr<T>& a, const CsrPlaces& filled) {
  HostCsr<T> lower{{a.columns}}, upper = lower;
  std::vector<T> row(a.columns);
  for (int i = 0; i < a.rows(); ++i) {
    for (const int j : filled.row(i)) row[j] = 0;
    for (int entry = a.starts[i]; entry < a.starts[i + 1]; ++entry)
      row[a.indices[entry]] = a.values[entry];
    for (const int k : filled.row(i)) {
      if (k >= i) {
        upper.append(k, row[k]);
        continue;
      }
      const T factor = row[k] / upper.values[upper.starts[k]];
      lower.append(k, factor);
      for (int entry = upper.starts[k] + 1; entry < upper.starts[k + 1]; ++entry) {
        row[upper.indices[entry]] -= factor * upper.values[entry];
      }
    }
    if (row[i] == 0.0 || !std::isfinite(std::abs(row[i]))) {
      fail<LinAlgError>(op, "{} pivot in row {}", row[i] == 0.0 ? "zero" : "overflowing", i);
    }
    lower.append(i, 1);
    lower.end_row();
    upper.end_row();
  }
  return {std::move(lower), std::move(upper)};
}

// For a Hermitian matrix u = d lᴴ, so l √d is Cholesky's factor.
template <class T>
void share_pivots(std::string_view op, Triangles<T>& f) {
  std::vector<T> roots = f.upper.diagonal();
  for (size_t i = 0; i < roots.size(); ++i) {
    const double pivot = std::real(roots[i]);
    if (pivot <= 0) {
      fail<LinAlgError>(op,
                        "the pivot in row {} is {:.3g}: the matrix is not positive definite, or "
                        "needs a larger diagonal",
                        i, pivot);
    }
    roots[i] = std::sqrt(pivot);
  }
  for (size_t k = 0; k < f.lower.values.size(); ++k) f.lower.values[k] *= roots[f.lower.indices[k]];
  f.upper = f.lower.adjoint();
}

struct IncompletePlan {
  std::string_view op;
  bool is_cholesky;
  CsrPlaces places, filled;
};

Factors incomplete_factors(const std::shared_ptr<const IncompletePlan>& plan, const Matrix& a) {
  host::refuse_tracked(plan->op, a.values());
  const Refactor again = [plan](const Matrix& other) { return incomplete_factors(plan, other); };
  return host::with_double(a.dtype(), [&]<class T>(T) {
    const HostCsr<T> values = read_csr<T>(plan->op, a);
    check_same_places(plan->op, plan->places, values);
    if (plan->is_cholesky) check_hermitian(plan->op, values, a);
    Triangles<T> triangles = eliminate_within(plan->op, values, plan->filled);
    if (plan->is_cholesky) share_pivots(plan->op, triangles);
    return make_factors(a, std::move(triangles), false, again);
  });
}

Factors plan_and_factor(std::string_view op, const Matrix& a, int64_t level, bool is_cholesky) {
  check_square_matrix(op, a);
  if (level < 0) fail<ArgumentError>(op, "the level must not be negative, but is {}", level);
  IncompletePlan plan{op, is_cholesky, read_places(a)};
  plan.filled = filled_places(plan.places, level);
  return incomplete_factors(std::make_shared<IncompletePlan>(std::move(plan)), a);
}

}  // namespace

Factors incomplete_lu(const Matrix& a, int64_t level) {
  return plan_and_factor("ilu", a, level, false);
}
Factors incomplete_cholesky(const Matrix& a) { return plan_and_factor("ic0", a, 0, true); }

LinearOperator jacobi_preconditioner(const Matrix& a) {
  constexpr std::string_view op = "jacobi_preconditioner";
  check_square_matrix(op, a);
  host::refuse_tracked(op, a.values());
  const Tensor pivots = host::Home(op, a.values())(host::with_double(a.dtype(), [&]<class T>(T) {
    return Tensor::from(nonzero_diagonal(op, read_csr<T>(op, a)), {a.rows()});
  }));
  const auto divide_by = [](const Tensor& d) { return [d](const Tensor& x) { return x / d; }; };
  return {a.shape(), pivots.dtype(), divide_by(pivots), divide_by(weft::conj(pivots)), a.device()};
}

}  // namespace weft::sparse
