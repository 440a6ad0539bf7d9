#include "ops/checks.h"
#include "sci/krylov/attempt.h"

namespace weft::sparse {

SolverResult jacobi(const LinearOperator& a, const Tensor& diagonal, const Tensor& b,
                    const SolverOptions& options, double weight) {
  if (diagonal.defined() == options.preconditioner.has_value()) {
    fail<ArgumentError>("jacobi", "it needs either the diagonal or a preconditioner");
  }
  if (!(weight > 0)) fail<ArgumentError>("jacobi", "the weight must be above 0, not {}", weight);
  SolverOptions settings = options;
  if (diagonal.defined()) {
    const int64_t n = a.shape()[0];
    krylov::check_order("jacobi", "A", a, n);
    const Tensor divisors = krylov::checked_vector("jacobi", "the diagonal", diagonal, n);
    if (const auto zeros = weft::sum(divisors == 0).item<int32_t>(); zeros > 0) {
      fail<ArgumentError>("jacobi", "{} of the diagonal's entries are zero", zeros);
    }
    settings.preconditioner.emplace(a.shape(), divisors.dtype(),
                                    [divisors](const Tensor& r) { return r / divisors; });
  }
  return krylov::solve_by_attempts("jacobi", a, b, settings, [&](const krylov::Attempt& attempt) {
    krylov::Recurrence run(attempt);
    const Tensor one = run.number(1);
    Tensor r = attempt.residual;
    return run.iterate([&] {
      const Tensor direction = attempt.precondition(r);
      const Tensor factor = run.ratio(weight, one);
      run.advance(factor, direction);
      r = multiply_add(-factor, attempt.times(direction), r);
      run.observe(r);
    });
  });
}

}  // namespace weft::sparse
