// Triangular systems, LU and Cholesky on a GPU.
#include "sci/linalg/gpu/blocks.h"

namespace weft::linalg::dense {
namespace {

constexpr int64_t triangle_leaf = 64;

void factor_panel(gpu::Context& context, Tensor a, const Tensor& all_pivots, int64_t first,
                  int64_t count) {
  Tensor panel = columns_from(rows_from(a, first), first, count);
  Tensor pivots = view::narrow(all_pivots, 1, first, shorter_side(panel));
  launch_pieces(
      context, "linalg/gpu/lu_panel", {{"a", &panel, "bmn", true}, {"pivots", &pivots, "bk", true}},
      [&](gpu::Launch& launch, const gpu::Origin&) {
        launch.define("FRACTION_FREE", std::max(panel.size(1), count) <= most_fraction_free);
        run_by_teams(context, launch.integer("first", first), panel);
      });
  if (count == a.size(2)) return;
  launch_pieces(context, "linalg/gpu/row_swaps",
                {{"a", &a, "bmc", true}, {"pivots", &pivots, "bk"}},
                [&](gpu::Launch& launch, const gpu::Origin& origin) {
                  launch.integer("rows", a.size(1))
                      .integer("columns", a.size(2))
                      .integer("origin", origin['c'])
                      .integer("first", first)
                      .integer("count", count)
                      .run(ceil_div(a.size(0) * a.size(2), 64));
                });
}

/// Factors `count` columns from the diagonal entry `first` down, and swaps whole rows of a.
void factor_columns(gpu::Context& context, const LuKernel& kernel, int64_t first, int64_t count) {
  const int64_t rows = kernel.a.size(1) - first;
  const int64_t leaf = panel_width(kernel.a.size(1));
  if (count <= leaf && (count <= rows || count == kernel.a.size(2))) {
    return factor_panel(context, kernel.a, kernel.pivots, first, count);
  }
  const int64_t left = count > rows ? rows : split_point(count, leaf);
  const Tensor block = columns_from(rows_from(kernel.a, first), first, count);
  const Tensor top_right = columns_from(rows_from(block, 0, left), left);
  factor_columns(context, kernel, first, left);
  TriangularKernel{square_from(block, 0, left), top_right, true, true}.on_gpu(context);
  if (left == rows) return;
  subtract_product(square_from(block, left), columns_from(rows_from(block, left), 0, left),
                   top_right);
  factor_columns(context, kernel, first + left, count - left);
}

}  // namespace

void TriangularKernel::on_gpu(gpu::Context& context) const {
  const int64_t n = b.size(1);
  if (n <= triangle_leaf) {
    Tensor triangle = a;
    Tensor x = b;
    return launch_pieces(context, "linalg/gpu/substitution",
                         {{"b", &x, "bnc", true}, {"a", &triangle, "bmn"}},
                         [&](gpu::Launch& launch, const gpu::Origin&) {
                           launch.integer("rows", n)
                               .integer("columns", x.size(2))
                               .integer("lower", lower)
                               .integer("unit", unit)
                               .run(ceil_div(x.size(0) * x.size(2), 256 / n));
                         });
  }
  struct Half {
    int64_t first, count;
  };
  Half early = {0, split_point(n, triangle_leaf)};
  Half late = {early.count, n - early.count};
  if (!lower) std::swap(early, late);
  const Tensor known = rows_from(b, early.first, early.count);
  const Tensor rest = rows_from(b, late.first, late.count);
  TriangularKernel{square_from(a, early.first, early.count), known, lower, unit}.on_gpu(context);
  subtract_product(
      rest, columns_from(rows_from(a, late.first, late.count), early.first, early.count), known);
  TriangularKernel{square_from(a, late.first, late.count), rest, lower, unit}.on_gpu(context);
}

void LuKernel::on_gpu(gpu::Context& context) const { factor_columns(context, *this, 0, a.size(2)); }

void RowOrderKernel::on_gpu(gpu::Context& context) const {
  Tensor swaps = pivots;
  Tensor order = rows;
  launch_pieces(context, "linalg/gpu/row_order",
                {{"pivots", &swaps, "bk"}, {"order", &order, "bm", true}},
                [&](gpu::Launch& launch, const gpu::Origin&) {
                  launch.integer("rows", order.size(1))
                      .integer("count", swaps.size(1))
                      .integer("inverse", inverse)
                      .run(ceil_div(order.numel(), 64));
                });
}

void DeterminantKernel::on_gpu(gpu::Context& context) const {
  Tensor factors = view::unsqueeze(diagonal, 2);
  Tensor swaps = pivots;
  Tensor values = view::reshape(det, {det.numel(), 1, 1});
  Tensor phases = view::reshape(sign, values.shape());
  Tensor logs = logarithm;
  launch_pieces(context, "linalg/gpu/determinant",
                {{"diagonal", &factors, "bkn"},
                 {"pivots", &swaps, "bk"},
                 {"det", &values, "bmn", true},
                 {"phase", &phases, "bmn", true},
                 {"logs", &logs, "b", true}},
                [&](gpu::Launch& launch, const gpu::Origin&) {
                  launch.integer("count", swaps.size(1)).run(ceil_div(logs.numel(), 64));
                });
}

void CholeskyKernel::on_gpu(gpu::Context& context) const {
  if (a.size(1) <= triangle_leaf) {
    Tensor block = a;
    return launch_pieces(
        context, "linalg/gpu/cholesky_block", {{"a", &block, "bmn", true}},
        [&](gpu::Launch& launch, const gpu::Origin&) { run_by_teams(context, launch, block); });
  }
  const int64_t left = split_point(a.size(1), triangle_leaf);
  const Tensor top_right = columns_from(rows_from(a, 0, left), left);
  CholeskyKernel{square_from(a, 0, left)}.on_gpu(context);
  TriangularKernel{adjoint(square_from(a, 0, left)), top_right, true}.on_gpu(context);
  subtract_product(square_from(a, left), adjoint(top_right), top_right);
  CholeskyKernel{square_from(a, left)}.on_gpu(context);
}

}  // namespace weft::linalg::dense
