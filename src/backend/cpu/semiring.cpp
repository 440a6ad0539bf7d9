// Cuts a semiring product into tiles, and packs b for the loops of semiring_simd.cpp.
#include "backend/cpu/semiring.h"

#include <algorithm>
#include <limits>

#include "backend/cpu/convert.h"
#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/memory.h"
#include "backend/cpu/thread_pool.h"
#include "core/view.h"

namespace weft::cpu {
namespace {

template <class T>
T neutral_of(TermFold fold) {
  using Limits = std::numeric_limits<T>;
  if (fold == TermFold::sum) return 0;
  if constexpr (Limits::has_infinity)
    return fold == TermFold::min ? Limits::infinity() : -Limits::infinity();
  return fold == TermFold::min ? Limits::max() : Limits::min();
}

template <class T>
class PairedTiles {
 public:
  explicit PairedTiles(const SemiringMatmulArgs& args)
      : args_(args),
        loop_(panel_loop(args.pairing, args.pass, args.out.dtype())),
        depth_(args.a.size(2)),
        width_(depth_ <= panel_depth / 4 ? 4 * panel_unit : panel_unit) {}

  void run() const {
    const int64_t down = ceil_div(args_.out.size(1), tile_rows);
    const int64_t across = ceil_div(args_.out.size(2), width_);
    const int64_t cost = std::min(tile_rows, args_.out.size(1)) * depth_ * 8;
    parallel_ranges(args_.out.size(0) * down * across, cost, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        compute(i / across / down, i / across % down * tile_rows, i % across * width_);
      }
    });
  }

 private:
  // A panel of f32 stays in the first-level cache while it serves this many rows.
  static constexpr int64_t panel_depth = 96;
  static constexpr int64_t tile_rows = 256;

  /// Padding is zeroed, since stale subnormal numbers would be slow.
  void pack(const Matrix& source, int64_t rows, int64_t columns, T* packed) const {
    const T* const corner = source.first_row.as<T>();
    for (int64_t i = 0; i < rows; ++i) {
      T* const row = packed + i * width_;
      for (int64_t j = 0; j < columns; ++j) {
        row[j] = corner[i * source.row_stride + j * source.first_row.stride];
      }
      std::fill(row + columns, row + round_up(columns, panel_unit), T{0});
    }
  }

  void compute(int64_t batch, int64_t top, int64_t left) const {
    const int64_t rows = std::min(tile_rows, args_.out.size(1) - top);
    const int64_t columns = std::min(width_, args_.out.size(2) - left);
    const Matrix a = batch_of(args_.a, batch);
    const Matrix winners = batch_of(args_.winners, batch);
    const Scratch<T> panel(panel_depth * panel_unit);
    const Scratch<T> totals(rows * width_);
    const Scratch<T> centres(args_.centre.defined() ? rows * width_ : 1);
    std::fill_n(totals.data(), rows * width_, neutral_of<T>(args_.fold()));
    if (args_.centre.defined()) {
      pack(batch_of(args_.centre, batch).from(top, left), rows, columns, centres.data());
    }
    T a_buffer[panel_depth];
    T beside_buffer[panel_depth];
    std::fill_n(beside_buffer, panel_depth, T{1});

    for (int64_t k = 0; k < depth_; k += panel_depth) {
      PanelRow row{
          .depth = std::min(panel_depth, depth_ - k),
          .columns = columns,
          .beside = args_.weights.defined() ? host_pointer<T>(args_.weights) + k : beside_buffer,
          .panel = panel.data(),
          .panel_stride = width_,
          .power = args_.pairing.power};
      pack(batch_of(args_.b, batch).from(k, left), row.depth, columns, panel.data());
      for (int64_t i = 0; i < rows; ++i) {
        row.a = load(a.row(top + i).from(k), row.depth, a_buffer);
        if (winners) row.beside = load(winners.row(top + i).from(k), row.depth, beside_buffer);
        if (args_.centre.defined()) row.centre = centres.data() + i * width_;
        row.totals = totals.data() + i * width_;
        loop_(row);
      }
    }
    const Matrix out = batch_of(args_.out, batch).from(top, left);
    for (int64_t i = 0; i < rows; ++i) store(totals.data() + i * width_, columns, out.row(i));
  }

  const SemiringMatmulArgs& args_;
  PanelLoop loop_;
  int64_t depth_;
  int64_t width_;
};

}  // namespace

void CpuBackend::semiring_matmul(const SemiringMatmulArgs& args) {
  SemiringMatmulArgs oriented = args;
  // Vectors run along the columns, so the longer side belongs there.
  if (args.pass == PairingPass::value &&
      args.out.size(2) < std::min(panel_unit, args.out.size(1))) {
    oriented.a = view::transpose(args.b);
    oriented.b = view::transpose(args.a);
    oriented.out = view::transpose(args.out);
  }
  visit_compute_type(args.out.dtype(), [&]<class T>(T) { PairedTiles<T>(oriented).run(); });
}

}  // namespace weft::cpu
