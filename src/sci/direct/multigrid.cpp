// Algebraic multigrid by smoothed aggregation.
#include <algorithm>

#include "sci/direct/relaxation.h"

namespace weft::sparse {
namespace {

constexpr std::string_view multigrid_op = "amg";

template <class T>
CsrPlaces strong_neighbours(const Relaxer<T>& level, double strength) {
  const HostCsr<T>& a = level.a;
  CsrPlaces strong{a.columns};
  for (int i = 0; i < a.rows(); ++i) {
    for (int entry = a.starts[i]; entry < a.starts[i + 1]; ++entry) {
      const int j = a.indices[entry];
      const double product = std::abs(a.values[entry] * level.inverse_diagonal[i]) *
                             std::abs(a.values[entry] * level.inverse_diagonal[j]);
      if (j != i && product > strength * strength) strong.indices.push_back(j);
    }
    strong.end_row();
  }
  return strong;
}

struct Aggregates {
  // Each node whose neighbours are all free founds an aggregate with them, and the rest join a
  // neighbour's. A node with no neighbours joins none: relaxation alone serves it.
  explicit Aggregates(const CsrPlaces& strong) : of_node(strong.rows(), -1) {
    const auto is_taken = [&](int node) { return of_node[node] >= 0; };
    for (int i = 0; i < strong.rows(); ++i) {
      if (is_taken(i) || strong.row(i).empty() || std::ranges::any_of(strong.row(i), is_taken))
        continue;
      for (const int j : strong.row(i)) of_node[j] = count;
      of_node[i] = count++;
    }
    const std::vector<int> founded = of_node;
    for (int i = 0; i < strong.rows(); ++i) {
      for (const int j : strong.row(i)) {
        if (!is_taken(i)) of_node[i] = founded[j];
      }
    }
  }

  std::vector<int> of_node;
  int count = 0;
};

// Its columns are `near_null` cut into the aggregates, each with length 1. `near_null` becomes the
// coarse vector that it takes to the fine one.
template <class T>
HostCsr<T> tentative_prolongator(const Aggregates& aggregates, std::vector<T>& near_null) {
  std::vector<T> lengths(aggregates.count);
  for (size_t i = 0; i < near_null.size(); ++i) {
    if (aggregates.of_node[i] >= 0) lengths[aggregates.of_node[i]] += std::norm(near_null[i]);
  }
  for (T& length : lengths) length = std::sqrt(length);
  HostCsr<T> tentative{{aggregates.count}};
  for (size_t i = 0; i < near_null.size(); ++i) {
    if (const int j = aggregates.of_node[i]; j >= 0) {
      tentative.append(j, lengths[j] == 0.0 ? T(1) : near_null[i] / lengths[j]);
    }
    tentative.end_row();
  }
  near_null = std::move(lengths);
  return tentative;
}

// Of d⁻¹ a, by power iteration from a fixed, rough vector.
template <class T>
double jacobi_spectral_radius(const Relaxer<T>& level) {
  std::vector<T> x(level.a.rows()), next = x;
  for (size_t i = 0; i < x.size(); ++i) x[i] = std::sin(static_cast<double>(i * i % 10007) + 1);
  double radius = 1;
  for (int step = 0; step < 20 && radius > 0; ++step) {
    for (int i = 0; i < level.a.rows(); ++i) {
      next[i] = level.inverse_diagonal[i] * level.a.row_times(i, x.data()) / radius;
    }
    radius = host_length(next);
    x.swap(next);
  }
  return std::max(radius, 1.0);  // the mean of its eigenvalues
}

// One damped Jacobi step, 1 - ω d⁻¹ a, which smooths the tentative prolongator.
template <class T>
Matrix jacobi_step(const Relaxer<T>& level) {
  const double omega = 4.0 / 3 / jacobi_spectral_radius(level);
  HostCsr<T> step = level.a;
  for (int i = 0; i < step.rows(); ++i) {
    for (int entry = step.starts[i]; entry < step.starts[i + 1]; ++entry) {
      T& value = step.values[entry];
      value = (step.indices[entry] == i ? 1.0 : 0.0) - omega * level.inverse_diagonal[i] * value;
    }
  }
  return step.matrix();
}

template <class T>
class MultigridLevels {
 public:
  MultigridLevels(HostCsr<T> a, std::vector<T> near_null, const MultigridOptions& options)
      : sweeps_(options.sweeps) {
    while (true) {
      sizes.push_back(a.rows());
      entries.push_back(std::ssize(a.values));
      if (a.rows() <= options.coarsest) break;
      Level& level = levels_.emplace_back(Level{{multigrid_op, std::move(a)}});
      const Aggregates aggregates(strong_neighbours(level.relaxer, options.strength));
      if (aggregates.count == 0 || std::ssize(sizes) == options.max_levels) return;
      const Matrix up =
          matmul(jacobi_step(level.relaxer), tentative_prolongator(aggregates, near_null).matrix());
      level.up = read_csr<T>(multigrid_op, up);
      level.down = level.up.adjoint();
      a = read_csr<T>(multigrid_op,
                      matmul(level.down.matrix(), matmul(level.relaxer.a.matrix(), up)));
    }
    // The pseudo-inverse, as a problem with no fixed boundary is singular on every level.
    coarsest_inverse_ =
        linalg::pinv(to_dense(a.matrix()), {.relative = Operand(1e-12)}).template to_vector<T>();
  }

  void cycle(size_t depth, const T* b, T* x) const {
    const int64_t n = sizes[depth];
    std::fill_n(x, n, T());
    if (depth == levels_.size()) {
      for (int64_t k = 0; k < n * n; ++k) x[k / n] += coarsest_inverse_[k] * b[k % n];
      return;
    }
    const Level& level = levels_[depth];
    const auto smooth = [&] {
      for (int64_t i = 0; i < sweeps_; ++i) level.relaxer.sweep({.sweep = Sweep::symmetric}, b, x);
    };
    smooth();
    if (depth + 1 == sizes.size()) return;
    std::vector<T> residual(n), coarse_b(sizes[depth + 1]), coarse_x = coarse_b;
    for (int i = 0; i < n; ++i) residual[i] = b[i] - level.relaxer.a.row_times(i, x);
    for (int i = 0; i < level.down.rows(); ++i)
      coarse_b[i] = level.down.row_times(i, residual.data());
    cycle(depth + 1, coarse_b.data(), coarse_x.data());
    for (int i = 0; i < n; ++i) x[i] += level.up.row_times(i, coarse_x.data());
    smooth();
  }

  std::vector<int64_t> sizes, entries;

 private:
  struct Level {
    Relaxer<T> relaxer;
    HostCsr<T> up, down;
  };

  int64_t sweeps_;
  std::vector<Level> levels_;  // but for a last one that is solved directly
  std::vector<T> coarsest_inverse_;
};

}  // namespace

Multigrid smoothed_aggregation(const Matrix& a, const MultigridOptions& options) {
  check_square_matrix(multigrid_op, a);
  for (const Tensor& x : {a.values(), options.near_null}) host::refuse_tracked(multigrid_op, x);
  if (!(options.strength >= 0) || options.coarsest < 1 || options.coarsest > 2000 ||
      options.max_levels < 1 || options.sweeps < 1) {
    fail<ArgumentError>(multigrid_op,
                        "the strength must not be negative, the coarsest size must be from 1 to "
                        "2000, and the levels and sweeps must be positive");
  }
  const Tensor& given = options.near_null;
  if (given.defined() && given.shape() != Shape{a.rows()}) {
    fail<ShapeError>(multigrid_op, "the near-null vector must have the shape ({},), not {}",
                     a.rows(), given.shape());
  }
  const Tensor like =
      Tensor::empty({0}, host::Home(multigrid_op, a.values(), given).dtype(), a.device());
  return host::with_double(like.dtype(), [&]<class T>(T) {
    HostCsr<T> values = read_csr<T>(multigrid_op, a);
    const bool is_hermitian = values.is_hermitian(host::result_epsilon(a.dtype()));
    std::vector<T> near_null(a.rows(), 1);
    if (given.defined())
      near_null = host::fetch_finite(multigrid_op, given, like.dtype()).to_vector<T>();
    const auto levels = std::make_shared<const MultigridLevels<T>>(std::move(values),
                                                                   std::move(near_null), options);
    const HostMap map = host_map<T>(multigrid_op, a.shape(),
                                    [levels](const T* b, T* x) { levels->cycle(0, b, x); });
    const LinearOperator::Product cycle = [map, like](const Tensor& x) {
      host::refuse_tracked(multigrid_op, x);
      return host::Home(multigrid_op, like, x)(map(x));
    };
    return Multigrid{{a.shape(), like.dtype(), cycle, is_hermitian ? cycle : nullptr, a.device()},
                     levels->sizes,
                     levels->entries};
  });
}

}  // namespace weft::sparse
