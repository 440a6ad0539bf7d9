// Low-rank forms of a tensor of two or more axes, real or complex. They run on the tensor's device,
// and wait for a GPU. Integers and narrow floats count as f32. The factors are outside autograd;
// products and reconstructions are differentiable.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "weft/tensor.h"

namespace weft::decomposition {

/// A matrix with a row for each entry of one axis, and the other axes row-major along it.
Tensor unfold(const Tensor& x, int mode);
/// The reverse, into a tensor of this shape.
Tensor fold(const Tensor& matrix, int mode, const Shape& shape);
/// Multiplies an axis of size n by a matrix (m, n). A vector (n) removes the axis.
Tensor mode_dot(const Tensor& x, const Tensor& matrix, int mode);

struct StoppingRule {
  int max_iterations = 200;
  /// It has converged once an iteration changes the relative error by no more than this: by default
  /// 1e-6 in 32 bits, and 1e-10 in 64.
  std::optional<double> tolerance;
};

struct FitStatus {
  bool converged = true;
  int iterations = 0;
  double relative_error = 0;  ///< ‖x - reconstruction‖ / ‖x‖
};

/// The core, multiplied along each axis by its factor.
struct Tucker {
  Tensor core;                  ///< its shape is the ranks
  std::vector<Tensor> factors;  ///< (size, rank) each, with orthonormal columns
  FitStatus status;
};

/// The leading singular vectors of each unfolding.
Tucker hosvd(const Tensor& x, const Shape& ranks);
/// Improves on hosvd by higher-order orthogonal iteration.
Tucker tucker(const Tensor& x, const Shape& ranks, const StoppingRule& stopping = {});

/// The weighted sum of the outer products of the factors' columns.
struct Cp {
  Tensor weights;               ///< (rank), real
  std::vector<Tensor> factors;  ///< (size, rank) each, with columns of length 1
  FitStatus status;
};

struct CpOptions {
  StoppingRule stopping;
  bool random_start = false;  ///< instead of singular vectors
  uint64_t seed = 0;          ///< for those, and for columns past an unfolding's rank
};

/// Alternating least squares, which may end in a local minimum: see the status.
Cp cp(const Tensor& x, int64_t rank, const CpOptions& options = {});

/// Cores (r[i], size[i], r[i + 1]), where the first and last r are 1.
using TensorTrain = std::vector<Tensor>;

struct TrainOptions {
  Shape max_ranks;       ///< between neighbouring cores; none for no limit
  double tolerance = 0;  ///< the relative error that lower ranks may cost
};

/// A sweep of truncated SVDs.
TensorTrain tensor_train(const Tensor& x, const TrainOptions& options = {});

Tensor reconstruct(const Tucker& form);
/// The weights may be undefined.
Tensor reconstruct(const Cp& form);
Tensor reconstruct(const TensorTrain& cores);

}  // namespace weft::decomposition
