// Hermitian eigenproblems and singular values on a GPU, by one-sided Jacobi rotations.
#include "sci/linalg/gpu/blocks.h"
#include "weft/ops/index.h"
#include "weft/ops/order.h"
#include "weft/sci/norms.h"

namespace weft::linalg::dense {
namespace {

constexpr int most_sweeps = 60;
/// Up to this size a matrix's pairs share a workgroup, and a sweep is one dispatch.
constexpr int64_t most_columns_a_workgroup = 64;

/// (batch, 1): the powers of two that bring each matrix's largest entry near 1.
Tensor unit_scales(gpu::Context& context, const Tensor& a) {
  Tensor sizes = largest_part(a);
  launch_pieces(
      context, "linalg/gpu/unit_scales", {{"sizes", &sizes, "b", true}},
      [&](gpu::Launch& launch, const gpu::Origin&) { launch.run(ceil_div(sizes.numel(), 64)); });
  return unsqueeze(sizes, 1);
}

/// The square matrices w = a v and v, which may be left out unless a is Hermitian.
struct JacobiColumns {
  Tensor w, v;
  bool hermitian = false;

  /// Turns the matrices that are `busy`, and returns which of them still are.
  Tensor sweep(gpu::Context& context, Tensor busy) {
    const int64_t n = w.size(1);
    const bool at_once = n <= most_columns_a_workgroup;
    // A software adapter gains nothing from more threads, and pays for their barriers.
    const bool is_software = context.capabilities.adapter.kind == WEFT_ADAPTER_SOFTWARE;
    const int64_t lanes = n <= 8 ? 1 : at_once ? 8 : n <= 256 || is_software ? 32 : 256;
    const int64_t slots = at_once ? gpu::power_of_two(ceil_div(n, 2), 1, 32) : ceil_div(n, 2);
    const int64_t rounds = (n - 1) | 1;
    const int64_t together = at_once ? rounds : 1;
    Tensor moved = zeros_like(busy);
    for (int64_t first = 0; first < rounds; first += together) {
      launch_pieces(context, "linalg/gpu/jacobi",
                    {{"w", &w, "bmn", true},
                     {"v", &v, "bmn", true},
                     {"busy", &busy, "b"},
                     {"moved", &moved, "b", true}},
                    [&](gpu::Launch& launch, const gpu::Origin&) {
                      launch.define("HERMITIAN", hermitian)
                          .define("LANES", lanes)
                          .integer("size", n)
                          .integer("slots", slots)
                          .integer("first", first)
                          .integer("rounds", together)
                          .flops(200 * static_cast<double>(w.numel() * together))
                          .run(ceil_div(w.size(0) * slots * lanes, 256));
                    });
    }
    return moved;
  }

  void converge(gpu::Context& context, const Tensor& unconverged) {
    // A small matrix's sweep costs less than asking whether it is needed.
    const int sweeps_a_check = w.size(1) <= most_columns_a_workgroup ? 4 : 1;
    Tensor busy = ones_like(unconverged);
    for (int done = 1; done <= most_sweeps; ++done) {
      busy = sweep(context, busy);
      if (done % sweeps_a_check == 0 && max(busy).item<int32_t>() == 0) break;
    }
    view::copy(busy, unconverged);
  }
};

Tensor identity_columns(const Tensor& a) {
  return column_major_copy(identity_like(a, a.size(2), a.size(2)));
}

Tensor in_column_order(const Tensor& a, const Tensor& order) {
  return transpose(take_along_axis(transpose(a), unsqueeze(order, 2), 1));
}

/// Thousands of rotations leave v's columns a little askew. One Newton-Schulz step mends that.
Tensor straightened(const Tensor& v) {
  if (v.size(2) <= 8) return v;
  const Tensor excess =
      column_major_product(adjoint(v), v) - identity_like(v, v.size(2), v.size(2));
  return v - column_major_product(v, excess) * 0.5;
}

Tensor column_overlaps(const Tensor& a, const Tensor& b) { return sum(real(conj(a) * b), 1); }

}  // namespace

void EighKernel::on_gpu(gpu::Context& context) const {
  const Tensor scales = unit_scales(context, a);
  const Tensor below = tril(a, -1);
  const Tensor whole =
      (below + adjoint(below) + diag_embed(real(diagonal(a)))) * unsqueeze(scales, 2);
  JacobiColumns columns = {column_major_copy(whole), identity_columns(a), true};
  columns.converge(context, unconverged);

  // Rayleigh quotients of the matrix itself are free of the errors that w has gathered.
  const Tensor v = straightened(columns.v);
  const Sorted sorted =
      sort_with_indices(column_overlaps(v, matmul(whole, v)) / column_overlaps(v, v));
  view::copy(sorted.values / scales, values);
  if (vectors.defined()) view::copy(in_column_order(v, sorted.indices), vectors);
}

// a = q r, and the rotations v make rᴴ v = w orthogonal, which takes fewer sweeps than a or r
// would. Then a = (q v) wᴴ.
void SvdKernel::on_gpu(gpu::Context& context) const {
  const int64_t n = a.size(2);
  const Tensor scales = unit_scales(context, a);
  const Tensor scaled = column_major_copy(a * unsqueeze(scales, 2));
  QrKernel{scaled, u}.on_gpu(context);
  JacobiColumns columns = {column_major_copy(adjoint(triu(rows_from(scaled, 0, n)))),
                           u.defined() ? identity_columns(a) : Tensor()};
  columns.converge(context, unconverged);

  const Sorted sorted = sort_with_indices(vector_norm(columns.w, 2, 1), -1, Order::descending);
  view::copy(sorted.values / scales, values);
  if (!u.defined()) return;
  const Tensor q = columns_from(u, 0, n);
  view::copy(column_major_product(q, in_column_order(straightened(columns.v), sorted.indices)), q);

  // Unlike dividing w's columns by their lengths, QR gives orthonormal vectors at any rank.
  const auto [basis, lengths] = qr(in_column_order(columns.w, sorted.indices));
  const Tensor signs = where(real(diagonal(lengths)) < 0, -1.0, 1.0);
  view::copy(adjoint(basis) * unsqueeze(signs, 2), vh);
}

}  // namespace weft::linalg::dense
