// QR on a GPU. A block of reflections V is applied at once as I - V S⁻¹ Vᴴ, where S is the upper
// triangle of Vᴴ V with each 1 / τ on its diagonal.
#include "sci/linalg/gpu/blocks.h"

namespace weft::linalg::dense {
namespace {

constexpr int64_t reflections_a_block = 128;

class Reflections {
 public:
  Reflections(gpu::Context& context, const Tensor& a)
      : context_(context),
        a_(a),
        v_(column_major(a, a.size(1), shorter_side(a))),
        inverse_taus_(column_major(a, shorter_side(a), 1)) {}

  /// `q`, if given, is the identity, and becomes the product of these reflections.
  void factor_panel(int64_t first, int64_t count, Tensor q = {}) const {
    Tensor panel = columns_from(rows_from(a_, first), first, count);
    Tensor v = columns_from(rows_from(v_, first), first, shorter_side(panel));
    Tensor inverse_taus = rows_from(inverse_taus_, first, shorter_side(panel));
    const int64_t lanes = team_size(context_, panel);
    const int64_t share = lanes >= 256 && count < 8 ? lanes : lanes / (lanes > 256 ? 16 : 8);
    launch_pieces(context_, "linalg/gpu/householder",
                  {{"a", &panel, "bmn", true},
                   {"v", &v, "bmk", true},
                   {"inverse_taus", &inverse_taus, "bkn", true},
                   {"q", &q, "bmq", true}},
                  [&](gpu::Launch& launch, const gpu::Origin&) {
                    launch.define("SHARE", share).integer("q_columns", q.defined() ? q.size(2) : 0);
                    run_by_teams(context_, launch, panel);
                  });
  }

  void factor_in_blocks(const Tensor& q) const {
    view::fill(v_, 0);
    const int64_t total = v_.size(2);
    for (int64_t first = 0; first < total; first += reflections_a_block) {
      const int64_t count = std::min(reflections_a_block, total - first);
      factor_columns(first, count);
      apply(first, count, columns_from(a_, first + count), true);
    }
    if (!q.defined()) return;
    for (int64_t first = round_up(total, reflections_a_block); first > 0;) {
      first -= reflections_a_block;
      apply(first, std::min(reflections_a_block, total - first), columns_from(q, first), false);
    }
  }

 private:
  void factor_columns(int64_t first, int64_t count) const {
    const int64_t leaf = panel_width(a_.size(1));
    if (count <= leaf) return factor_panel(first, count);
    const int64_t left = split_point(count, leaf);
    factor_columns(first, left);
    apply(first, left, columns_from(a_, first + left, count - left), true);
    factor_columns(first + left, count - left);
  }

  /// Multiplies `columns` by the product of `count` reflections, or by its adjoint.
  void apply(int64_t first, int64_t count, const Tensor& columns, bool adjoined) const {
    if (columns.numel() == 0) return;
    const Tensor target = rows_from(columns, first);
    const Tensor v = columns_from(rows_from(v_, first), first, count);
    const Tensor vh = adjoint(v);
    const Tensor s = column_major_product(vh, v);
    const Tensor inverse_taus = select(rows_from(inverse_taus_, first, count), 2, 0);
    view::copy(adjoined ? conj(inverse_taus) : inverse_taus, diagonal(s));
    const Tensor weights = column_major_product(vh, target);
    TriangularKernel{s, weights, adjoined}.on_gpu(context_);
    subtract_product(target, v, weights);
  }

  gpu::Context& context_;
  Tensor a_, v_, inverse_taus_;
};

}  // namespace

void QrKernel::on_gpu(gpu::Context& context) const {
  if (q.defined()) view::copy(transpose(identity_like(q, q.size(1), q.size(2))), transpose(q));
  const Reflections reflections(context, a);
  if (std::max(a.size(2), q.defined() ? q.size(2) : 0) <= panel_width(a.size(1))) {
    reflections.factor_panel(0, a.size(2), q);
  } else {
    reflections.factor_in_blocks(q);
  }
}

}  // namespace weft::linalg::dense
