// The kernels of sparse products. No tensor in them is empty.
#pragma once

#include "sci/kernel.h"
#include "sci/sparse/pattern.h"

namespace weft::sparse {

/// y (m, k) = A x (n, k), where A's entries are grouped by row. Every tensor is contiguous. x and
/// y have one dtype of at least 32 bits. So do the values, though a GPU takes f16 and bf16 too.
struct GroupedProduct {
  Tensor starts, columns, values, x, y;
  const Tiles* tiles = nullptr;  ///< for a GPU, of tile_steps(y) steps

  /// Few columns are multiplied one at a time, by a workgroup a tile. With more, neighbouring
  /// threads take neighbouring columns, and each walks a small tile alone.
  static constexpr int64_t few_columns = 4;
  static int64_t tile_steps(const Tensor& y) {
    return y.size(1) > few_columns ? 256 : is_complex(y.dtype()) ? 1024 : 2048;
  }

  void on_cpu() const;
  void on_gpu(gpu::Context& context) const;
};

/// The same product for entries in any order, which the CPU can add into y one by one. Their
/// columns are given either for each entry or by where each column starts.
struct ScatteredProduct {
  Tensor rows, columns, column_starts, values, x, y;

  void on_cpu() const;
};

/// y (m, n) = A x (k, n) for a 2:4 matrix of `values` (m, k / 2) and `places`. All are contiguous
/// and, but for the places, f32 or f64 alike. A GPU also takes f16 and bf16 for the values and x.
struct TwoFourProduct {
  Tensor values, places, x, y;

  void on_cpu() const;
  void on_gpu(gpu::Context& context) const;
};

}  // namespace weft::sparse
