// Distributions of real vectors and matrices.
#include "ops/shared.h"
#include "sci/random/request.h"
#include "weft/ops/creation.h"
#include "weft/ops/diagonals.h"
#include "weft/ops/linear.h"
#include "weft/ops/reduce.h"
#include "weft/sci/linalg.h"

namespace weft::random {
namespace {

Shape batch_of_matrices(std::string_view op, std::string_view name, const Tensor& x) {
  if (x.rank() < 2 || x.size(-1) != x.size(-2)) {
    fail<ShapeError>(op, "{} must be square matrices, not {}", name, x.shape());
  }
  Shape batch = ops::leading_shape(x);
  batch.erase(-1);
  return batch;
}

/// Matrices r with r rᵀ = x. Waits for a GPU.
Tensor covariance_root(const Request& request, std::string_view name, const Tensor& given) {
  Tensor x = request.real(given).tensor;
  if (x.numel() == 0) return x;
  request.check(name, x, any_real);
  const bool exact = given.dtype() == DType::f64 && x.dtype() == DType::f64;
  const double slack = exact ? 1e-8 : 1e-4;
  const auto exceeds = [](const Tensor& a, const Tensor& b) { return max(a > b).item<bool>(); };
  const Tensor size = max(abs(detach(x)), {-2, -1}, true);
  if (exceeds(abs(x - transpose(x)), slack * size)) {
    fail<ArgumentError>(request.op, "{} is not symmetric", name);
  }
  const auto [factor, info] = linalg::cholesky_ex(x);
  if (!max(info != 0).item<bool>()) return factor;
  const auto [values, vectors] = linalg::eigh(x);
  const Tensor columns = unsqueeze(values, -2);
  if (exceeds(-columns, slack * size)) {
    fail<ArgumentError>(request.op, "{} is not positive semidefinite", name);
  }
  // Rounding leaves eigenvalues near 0, whose roots would be far from it.
  const Tensor kept = columns > (exact ? 1e-15 : 5e-7) * max(columns, -1, true);
  return vectors * where(kept, sqrt(where(kept, columns, 1)), 0);
}

}  // namespace

Tensor dirichlet(const Tensor& alpha, const Draw& draw) {
  if (alpha.rank() == 0) fail<ShapeError>("dirichlet", "alpha needs an axis");
  const Request request("dirichlet", draw, {}, ops::leading_shape(alpha), {alpha});
  if (ops::any_tracked(alpha)) {
    fail<UnsupportedError>("dirichlet", "draws have no derivative in alpha; detach it");
  }
  request.check("alpha", alpha, zero_or_more);
  const Tensor shapes = request.real(alpha).tensor;
  request.check("the sum of alpha", sum(shapes, -1), above_zero);
  // Logarithms, since with a small alpha every gamma draw may underflow.
  const Tensor logs = request.sample(Law::log_gamma, request.size_with({alpha.size(-1)}),
                                     request.working_dtype(), shapes);
  return cast(softmax(logs), request.real_dtype());
}

Tensor multivariate_normal(const Tensor& mean, const Tensor& covariance, const Draw& draw) {
  constexpr std::string_view op = "multivariate_normal";
  const Shape batch = batch_of_matrices(op, "the covariance", covariance);
  if (mean.rank() == 0 || mean.size(-1) != covariance.size(-1)) {
    fail<ShapeError>(op, "a mean of {} does not go with a covariance of {}", mean.shape(),
                     covariance.shape());
  }
  const Request request(op, draw, {}, broadcast_shapes(batch, ops::leading_shape(mean)),
                        {mean, covariance});
  request.check("the mean", mean, any_real);
  const Tensor root = covariance_root(request, "the covariance", covariance);
  const Tensor z = request.sample(Law::normal, request.size_with({1, mean.size(-1)}), root.dtype());
  return cast(squeeze(matmul(z, transpose(root)), -2) + request.real(mean), request.real_dtype());
}

// By Bartlett's decomposition.
Tensor wishart(const Operand& freedom, const Tensor& scale, const Draw& draw) {
  const Request request("wishart", draw, {freedom},
                        batch_of_matrices("wishart", "the scale", scale), {scale});
  const int64_t k = scale.size(-1);
  const std::string least = message("above {}", k - 1);
  request.check("df", freedom, {std::nextafter(k - 1.0, HUGE_VAL), largest_real, least});
  const Tensor root = covariance_root(request, "the scale", scale);
  const DType dtype = root.dtype();
  Operand df = request.real(freedom);
  if (df.tensor.defined()) df = unsqueeze(detach(df.tensor), -1);
  const Tensor shapes = 0.5 * (df - arange(k, dtype, root.device()));
  const Tensor squares = 2 * request.sample(Law::gamma, request.size_with({k}), dtype, shapes);
  const Tensor normals = request.sample(Law::normal, request.size_with({k, k}), dtype);
  const Tensor factor = matmul(root, tril(normals, -1) + diag_embed(sqrt(squares)));
  return cast(matmul(factor, transpose(factor)), request.real_dtype());
}

}  // namespace weft::random
