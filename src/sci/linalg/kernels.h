// The kernels of dense linear algebra. Matrices are (batch, rows, columns), not empty, and of one
// of f32, f64, c64 and c128. Those that a kernel writes come from column_major().
#pragma once

#include <cstdint>

#include "sci/kernel.h"
#include "weft/tensor.h"

namespace weft::linalg::dense {

/// Up to this many rows and columns, LU is fraction-free (Bareiss). Its steps are exact on small
/// integers, so it finds such matrices singular whenever they are.
constexpr int64_t most_fraction_free = 8;

struct LuKernel {
  Tensor a;       // overwritten with the factors
  Tensor pivots;  // (batch, min(m, n)) i32

  void on_cpu() const;
  void on_gpu(gpu::Context& context) const;
};

/// Turns a list of swaps into the row that ends at each place, or with `inverse` the place where
/// each row ends. A swap with a row that does not exist is an error on the CPU, and clamped on a
/// GPU.
struct RowOrderKernel {
  Tensor pivots;  // (batch, k) i32, contiguous
  Tensor rows;    // (batch, m) i32
  bool inverse = false;

  void on_cpu() const;
  void on_gpu(gpu::Context& context) const;
};

/// Multiplies the diagonal with the exponent kept apart, so only the result can overflow.
struct DeterminantKernel {
  Tensor diagonal, pivots;      // (batch, n), contiguous
  Tensor det, sign, logarithm;  // (batch); the last is real

  void on_cpu() const;
  void on_gpu(gpu::Context& context) const;
};

/// a = uᴴ u in the upper triangle; the rest is left arbitrary. The first pivot that is not positive
/// leaves a zero on the diagonal.
struct CholeskyKernel {
  Tensor a;

  void on_cpu() const;
  void on_gpu(gpu::Context& context) const;
};

/// b = a⁻¹ b, for one triangle of a, which has any strides.
struct TriangularKernel {
  Tensor a, b;
  bool lower = false;
  bool unit = false;

  void on_cpu() const;
  void on_gpu(gpu::Context& context) const;
};

/// Leaves r in a's upper triangle.
struct QrKernel {
  Tensor a;
  Tensor q;  // optional; m rows, and from min(m, n) to m columns

  void on_cpu() const;
  void on_gpu(gpu::Context& context) const;
};

/// Reads the lower triangle, which is finite, and destroys it.
struct EighKernel {
  Tensor a;
  Tensor values;       // (batch, n)
  Tensor vectors;      // optional
  Tensor unconverged;  // (batch) i32

  void on_cpu() const;
  void on_gpu(gpu::Context& context) const;
};

/// Destroys a, which is finite and has at least as many rows as columns.
struct SvdKernel {
  Tensor a;
  Tensor values;       // (batch, n)
  Tensor u, vh;        // both or neither; u has n or m columns
  Tensor unconverged;  // (batch) i32

  void on_cpu() const;
  void on_gpu(gpu::Context& context) const;
};

/// Euclidean lengths of real vectors, in one pass whose squares neither overflow nor vanish.
struct LengthKernel {
  static constexpr int64_t most_entries = 16384;

  Tensor x;        // (outer, inner, n), f32 or f64, with adjacent entries
  Tensor lengths;  // (outer, inner)

  void on_cpu() const;
  void on_gpu(gpu::Context& context) const;
};

}  // namespace weft::linalg::dense
