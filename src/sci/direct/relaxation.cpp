#include "sci/direct/relaxation.h"

#include "ops/checks.h"

namespace weft::sparse {
namespace {

void check_sor(const Matrix& a, const Tensor& b, const Relaxation& how,
               const SolverOptions& options) {
  check_square_matrix("sor", a);
  for (const Tensor& vector : {b, options.x0}) {
    ops::check_device("sor", a.values(), vector);
    if (vector.defined() && vector.shape() != Shape{a.rows()}) {
      fail<ShapeError>("sor", "b and x0 must have the shape ({},), not {}", a.rows(),
                       vector.shape());
    }
  }
  for (const Tensor& argument : {a.values(), b, options.x0}) host::refuse_tracked("sor", argument);
  if (!(how.omega > 0 && how.omega < 2)) {
    fail<ArgumentError>("sor", "omega must lie between 0 and 2, but is {}", how.omega);
  }
  if (!(options.rtol >= 0 && options.atol >= 0) || options.max_iterations.value_or(0) < 0) {
    fail<ArgumentError>("sor", "the tolerances and the iteration limit must not be negative");
  }
  if (options.preconditioner) fail<ArgumentError>("sor", "relaxation takes no preconditioner");
}

double in_single(double x) { return static_cast<float>(x); }
host::Complex in_single(host::Complex z) { return {in_single(z.real()), in_single(z.imag())}; }

}  // namespace

SolverResult sor(const Matrix& a, const Tensor& b, const Relaxation& relaxation,
                 const SolverOptions& options) {
  check_sor(a, b, relaxation, options);
  const host::Home home("sor", a.values(), b);
  const bool is_single = real_dtype(home.dtype()) == DType::f32;
  return host::with_double(home.dtype(), [&]<class T>(T) {
    const Relaxer<T> relaxer("sor", read_csr<T>("sor", a));
    const std::vector<T> right = b.to_vector<T>();
    std::vector<T> x(right.size()), rounded, residual = x;
    if (options.x0.defined() && host_length(right) != 0) x = options.x0.to_vector<T>();
    const double goal = std::max(options.rtol * host_length(right), options.atol);
    const auto current = [&] { return home(Tensor::from(x, b.shape())); };

    SolverResult result;
    for (;; ++result.iterations) {
      rounded = x;  // the residual is that of what the caller gets
      for (T& value : rounded) value = is_single ? in_single(value) : value;
      for (int i = 0; i < a.rows(); ++i)
        residual[i] = right[i] - relaxer.a.row_times(i, rounded.data());
      result.residual = host_length(residual);
      if (result.residual <= goal) result.status = SolverStatus::converged;
      if (!std::isfinite(result.residual)) result.status = SolverStatus::not_finite;
      if (result.status != SolverStatus::iteration_limit ||
          result.iterations == options.max_iterations.value_or(10 * a.rows())) {
        break;
      }
      relaxer.sweep(relaxation, right.data(), x.data());
      if (options.callback) options.callback(current());
    }
    result.x = current();
    return result;
  });
}

}  // namespace weft::sparse
