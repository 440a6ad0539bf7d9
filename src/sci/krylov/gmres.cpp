// Restarted GMRES, and LGMRES, which adds earlier cycles' corrections to each cycle's space.
#include <algorithm>
#include <cmath>
#include <complex>
#include <deque>

#include "core/fail.h"
#include "sci/krylov/attempt.h"
#include "sci/krylov/basis.h"

namespace weft::sparse {
namespace krylov {
namespace {

/// min ‖e₁ - H y‖ for a Hessenberg H that grows by columns, kept triangular by rotations.
class GrowingLeastSquares {
 public:
  using Column = std::vector<std::complex<double>>;

  int64_t size() const { return std::ssize(solution_); }
  double residual() const { return std::abs(right_side_.back()); }

  const Column& solution() const { return solution_; }

  /// Refuses a column that would take an entry of y past `most`, and can then take no other.
  bool add(Column column, double most) {
    const int64_t last = size();
    for (int64_t i = 0; i < last; ++i) rotations_[i].apply(column[i], column[i + 1]);
    const double pivot = std::hypot(std::abs(column[last]), std::abs(column.back()));
    if (!(pivot > 0)) return false;
    const Rotation& rotation =
        rotations_.emplace_back(Rotation{column[last] / pivot, column.back() / pivot});
    rotation.apply(column[last], column.back());
    right_side_.emplace_back();
    rotation.apply(right_side_[last], right_side_.back());
    columns_.push_back(std::move(column));

    Column y(right_side_.begin(), right_side_.end() - 1);
    for (int64_t j = last; j >= 0; --j) {
      y[j] /= columns_[j][j];
      if (!(std::abs(y[j]) <= most)) return false;
      for (int64_t i = 0; i < j; ++i) y[i] -= columns_[j][i] * y[j];
    }
    solution_ = std::move(y);
    return true;
  }

 private:
  struct Rotation {
    std::complex<double> c, s;

    void apply(std::complex<double>& upper, std::complex<double>& lower) const {
      const std::complex<double> rotated = std::conj(c) * upper + std::conj(s) * lower;
      lower = c * lower - s * upper;
      upper = rotated;
    }
  };

  std::vector<Column> columns_;
  std::vector<Rotation> rotations_;
  Column right_side_ = {1};
  Column solution_;
};

class GmresCycles {
 public:
  explicit GmresCycles(const GmresOptions& options) : options_(options) {}

  Outcome operator()(const Attempt& attempt) {
    GrowingLeastSquares problem;
    std::vector<Tensor> directions;
    const Ending ending = explore(attempt, problem, directions);
    Tensor correction = zeros_like(attempt.residual);
    const GrowingLeastSquares::Column& factors = problem.solution();
    for (size_t i = 0; i < factors.size(); ++i) {
      const Operand factor =
          is_complex(correction.dtype()) ? Operand(factors[i]) : factors[i].real();
      correction = multiply_add(directions[i], factor, correction);
    }
    if (options_.augment > 0) {
      const Tensor scaled = correction / scale_of(correction);
      corrections_.push_front(scaled / maximum(length_of(scaled), 1));
      if (std::ssize(corrections_) > options_.augment) corrections_.pop_back();
    }
    if (attempt.report) attempt.report(correction);
    return {correction, 1, ending};
  }

 private:
  Ending explore(const Attempt& attempt, GrowingLeastSquares& problem,
                 std::vector<Tensor>& directions) {
    const Tensor& r = attempt.residual;
    const int64_t krylov_steps = std::min(options_.restart, r.numel());
    const int64_t steps = std::min(krylov_steps + std::ssize(corrections_), r.numel());
    const int64_t batch = r.device().is_cpu() ? 1 : steps_between_reads;
    Basis basis(steps + 1, r);
    basis.append(r);
    while (problem.size() < steps) {
      std::vector<Tensor> columns;
      for (int64_t j = problem.size(); j < std::min(problem.size() + batch, steps); ++j) {
        directions.push_back(j < krylov_steps ? attempt.precondition(basis[j])
                                              : corrections_[j - krylov_steps]);
        columns.push_back(basis.append(attempt.times(directions.back())));
      }
      const auto entries = concat(columns).to_vector<std::complex<double>>();
      for (auto next = entries.begin(); next != entries.end();) {
        const GrowingLeastSquares::Column column(next, next + problem.size() + 2);
        next += std::ssize(column);
        double largest = 0;
        for (const auto& entry : column) largest = std::max(largest, std::abs(entry));
        const bool is_krylov = problem.size() < krylov_steps;
        if (is_krylov) largest = largest_entry_ = std::max(largest_entry_, largest);
        // On a singular system y grows until its rounding errors would spoil the residual.
        if (!problem.add(column, 0.1 / (largest * precision_of(r.dtype())))) {
          return is_krylov ? Ending::broke_down : Ending::out_of_steps;
        }
        if (options_.on_residual) options_.on_residual(problem.residual() * attempt.relative);
        if (problem.residual() <= attempt.target) return Ending::target_met;
      }
    }
    return Ending::out_of_steps;
  }

  const GmresOptions& options_;
  std::deque<Tensor> corrections_;  // the latest first
  double largest_entry_ = 0;        // of any cycle's H: about the operator's norm
};

}  // namespace
}  // namespace krylov

SolverResult gmres(const LinearOperator& a, const Tensor& b, const SolverOptions& options,
                   const GmresOptions& cycle) {
  const char* op = cycle.augment == 0 ? "gmres" : "lgmres";
  if (cycle.restart < 1 || cycle.augment < 0) {
    fail<ArgumentError>(op, "a cycle cannot have {} steps and {} corrections", cycle.restart,
                        cycle.augment);
  }
  return krylov::solve_by_attempts(op, a, b, options, krylov::GmresCycles(cycle));
}

SolverResult lgmres(const LinearOperator& a, const Tensor& b, const SolverOptions& options) {
  return gmres(a, b, options, {.restart = 30, .augment = 3});
}

}  // namespace weft::sparse
