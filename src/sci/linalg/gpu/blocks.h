// What the GPU's dense kernels share. A large matrix is halved until a workgroup can take the
// piece, and the halves meet in the back end's matrix product.
#pragma once

#include <functional>
#include <vector>

#include "sci/gpu/launch.h"
#include "sci/linalg/matrices.h"

namespace weft::linalg::dense {

/// A kernel's tensor. The launch may be cut along axes labelled b (the batch, which comes first)
/// and c (independent columns), and `tensor` is then the piece.
struct KernelTensor {
  const char* name;
  Tensor* tensor;
  std::string_view axes;
  bool written = false;
  gpu::Vectors vectors;
};

using FinishLaunch = std::function<void(gpu::Launch& launch, const gpu::Origin& origin)>;

/// Starts a launch for each piece that fits the bindings, with COMPLEX and p.batch from the first
/// tensor. `finish` adds the rest and runs it.
void launch_pieces(gpu::Context& context, const char* kernel,
                   const std::vector<KernelTensor>& tensors, const FinishLaunch& finish);

/// The threads that share a small matrix or a panel.
int64_t team_size(const gpu::Context& context, const Tensor& a);
/// Runs a kernel that is built on matrix_team.wgsl.
void run_by_teams(const gpu::Context& context, gpu::Launch& launch, const Tensor& a);

/// The most columns of a panel with so many rows: a power of two.
int64_t panel_width(int64_t rows);
/// Where to halve a size that is above `leaf`.
inline int64_t split_point(int64_t size, int64_t leaf) { return round_up(size / 2, leaf); }

inline Tensor rows_from(const Tensor& a, int64_t first, int64_t count = -1) {
  return view::narrow(a, 1, first, count < 0 ? a.size(1) - first : count);
}
inline Tensor columns_from(const Tensor& a, int64_t first, int64_t count = -1) {
  return view::narrow(a, 2, first, count < 0 ? a.size(2) - first : count);
}
/// The square on the diagonal that starts at (first, first).
inline Tensor square_from(const Tensor& a, int64_t first, int64_t count = -1) {
  return columns_from(rows_from(a, first, count), first, count);
}

/// a b, column by column.
inline Tensor column_major_product(const Tensor& a, const Tensor& b) {
  return transpose(matmul(transpose(b), transpose(a)));
}
/// c -= a b, for a column-major c.
void subtract_product(const Tensor& c, const Tensor& a, const Tensor& b);

}  // namespace weft::linalg::dense
