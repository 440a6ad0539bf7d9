// Points that fill the unit cube more evenly than random ones. Each result is (count, dimensions),
// in [0, 1), and the same on every device to within rounding.
#pragma once

#include <optional>

#include "weft/sci/random.h"

namespace weft::qmc {

struct SequenceOptions {
  /// The number of the first point. A sequence has 2³² points.
  int64_t first = 0;
  /// The seed of the scrambling; none for the plain sequence.
  std::optional<uint64_t> scramble;
  /// f32 or f64.
  DType dtype = DType::f32;
  Device device = Device::cpu();
};

/// Joe and Kuo's direction numbers, for up to 3,667 dimensions, in Gray-code order. Scrambling is
/// by a random triangular matrix and a digital shift.
Tensor sobol(int64_t count, int64_t dimensions, const SequenceOptions& options = {});
/// For up to 6,542 dimensions. Scrambling maps each digit by a random affine permutation.
Tensor halton(int64_t count, int64_t dimensions, const SequenceOptions& options = {});

/// One point in each of `count` slices of every axis: at a random place in it, or without
/// `scramble` at its centre. `draw.size` is not read.
Tensor latin_hypercube(int64_t count, int64_t dimensions, bool scramble = true,
                       const random::Draw& draw = {});

}  // namespace weft::qmc
