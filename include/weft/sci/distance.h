// Distances between points, with SciPy's definitions. Points are rows (…, n, d), and leading axes
// broadcast. Integers and booleans give f32. All but hamming and jaccard are differentiable, with a
// gradient of zero where two points coincide.
#pragma once

#include <cstdint>
#include <string_view>

#include "weft/tensor.h"

namespace weft::spatial {

enum class Metric : uint8_t {
  euclidean,
  sqeuclidean,
  cityblock,
  chebyshev,
  minkowski,
  cosine,
  correlation,
  hamming,
  jaccard,  ///< of whether coordinates are zero
  canberra,
  braycurtis,
  seuclidean,
  mahalanobis,
};

/// Takes SciPy's names, and "manhattan". Throws ArgumentError with the list of them.
Metric parse_metric(std::string_view name);

struct DistanceOptions {
  Metric metric = Metric::euclidean;
  double p = 2;    ///< minkowski's power, above 0; it may be infinite
  Tensor weights;  ///< (d), not negative; for all but seuclidean and mahalanobis
  // By default these two come from all the points together.
  Tensor variances;           ///< (d), for seuclidean
  Tensor inverse_covariance;  ///< (d, d), for mahalanobis
};

/// (…, n, m): from each of a's n points to each of b's m.
Tensor cdist(const Tensor& a, const Tensor& b, const DistanceOptions& options = {});
/// (…, n (n - 1) / 2): the condensed form of cdist(x, x).
Tensor pdist(const Tensor& x, const DistanceOptions& options = {});

/// The entries above the diagonal of matrices (…, n, n), row by row.
Tensor to_condensed(const Tensor& square);
/// The reverse: symmetric matrices with zeros on the diagonal.
Tensor to_square(const Tensor& condensed);
/// to_square of a vector, or to_condensed of a matrix. The checks, that the matrix is symmetric and
/// its diagonal zero, wait for a GPU.
Tensor squareform(const Tensor& x, bool checks = true);

}  // namespace weft::spatial
