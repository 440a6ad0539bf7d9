#pragma once

#include "weft/tensor.h"

namespace weft::fft {

enum class Domain {
  complex,    ///< n points, which may be real, to n terms
  real,       ///< n real points to the first n / 2 + 1 terms
  hermitian,  ///< the first n / 2 + 1 points to n real terms
};

struct AxisTransform {
  Domain domain;
  int axis;
  int64_t n;
  bool inverse;  ///< the exponent is positive
  double scale;
};

/// The longest transform. Kernels number the points, and Bluestein's padding, in 32 bits.
constexpr int64_t longest_transform = int64_t{1} << 29;

/// x has the dtype and length that the domain says. The result's axes lie in memory in the order
/// of x's. Unchecked, and unseen by autograd.
Tensor transform_axis(const Tensor& x, const AxisTransform& transform);

/// The same for a vector that does not fit a GPU's binding. It must be outside the graph.
Tensor transform_oversize_line(const Tensor& line, const AxisTransform& transform);

}  // namespace weft::fft
