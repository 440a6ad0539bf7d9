// Matrix products. A task sums one tile of the result over all of K, then applies the epilogue
// while the tile is in cache. How the result is tiled does not change any sum.
#include <optional>

#include "backend/cpu/block.h"
#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/norm.h"
#include "backend/cpu/quantized.h"
#include "core/unfused.h"

namespace weft::cpu {
namespace {

// Up to here, reading b once as it lies beats packing it.
constexpr int64_t most_streamed_rows = 12;

// A packed panel of b is used by every row of a tile, and the packed rows of a by every panel.
constexpr int64_t panel_depth = 384;
constexpr int64_t panel_width = 64;
constexpr int64_t most_tile_rows = 132;
constexpr int64_t most_tile_columns = 512;

struct Tile {
  int64_t batch, top, left, rows, columns;
};

template <class T>
class Multiplication {
 public:
  explicit Multiplication(const MatmulArgs& args)
      : args_(args),
        batches_(args.a.size(0)),
        m_(args.a.size(1)),
        k_(args.a.size(2)),
        n_(args.b.size(2)) {
    if (args.norm != nullptr) {
      normalised_.emplace(m_, k_);
      normalise_rows<T>(matrix_of(args.a), m_, k_, *args.norm, normalised_->matrix());
    }
  }

  void run() const {
    if constexpr (std::is_same_v<T, float>) {
      if (RoundedRows::suit(args_.b.dtype(), m_, k_)) return run_rounded();
    }
    const Matrix b = matrix_of(args_.b);
    if (m_ <= most_streamed_rows) {
      if (is_b_quantized() || is_streamable(b.transposed().first_row)) return run_streamed(true);
      if (is_streamable(b.first_row)) return run_streamed(false);
    }
    run_packed();
  }

 private:
  Matrix a_of(const Tile& tile) const {
    return (normalised_ ? normalised_->matrix() : batch_of(args_.a, tile.batch)).from(tile.top, 0);
  }
  Matrix b_of(const Tile& tile) const { return batch_of(args_.b, tile.batch).from(0, tile.left); }

  bool is_b_quantized() const { return is_quantized(args_.b.dtype()); }
  // The tile's columns of a quantized b, as rows.
  QuantizedRows blocks_of(const Tile& tile) const {
    return QuantizedRows::of(args_.b, k_).from(tile.left, 0);
  }

  // Calls sum(tile, block) to fill a block with each tile's products.
  template <class Sum>
  void for_each_tile(int64_t rows, int64_t columns, const Sum& sum) const {
    const int64_t down = ceil_div(m_, rows);
    const int64_t across = ceil_div(n_, columns);
    const auto run_tile = [&](int64_t index) {
      const int64_t top = index % down * rows;
      const int64_t left = index / down % across * columns;
      const Tile tile{index / down / across, top, left, std::min(rows, m_ - top),
                      std::min(columns, n_ - left)};
      const Block<T> sums(tile.rows, tile.columns);
      sum(tile, sums);
      finish(tile, sums);
    };
    const int64_t cost = ceil_div(rows, 8) * std::min(columns, n_) * k_;
    parallel_ranges(batches_ * down * across, cost, [&](int64_t begin, int64_t end) {
      for (int64_t index = begin; index < end; ++index) run_tile(index);
    });
  }

  int64_t streamed_columns(bool by_dots) const {
    const int64_t tasks = ceil_div((by_dots ? 4 : 1) * cpu_threads(), batches_);
    return std::min(round_up(ceil_div(n_, tasks), by_dots ? 16 : 64), chunk_size);
  }

  void run_rounded() const {
    const RoundedRows a(args_.b.dtype(), a_of({}), m_, k_);
    for_each_tile(m_, streamed_columns(true), [&](const Tile& tile, const Block<T>& sums) {
      a.dot(blocks_of(tile), tile.columns, sums.row(0), sums.stride());
    });
  }

  // Bound by memory: `by_dots` if b's columns are dense, as in a weight stored (out, in).
  void run_streamed(bool by_dots) const {
    for_each_tile(m_, streamed_columns(by_dots), [&](const Tile& tile, const Block<T>& sums) {
      const Block<T> a(m_, k_);
      a.pack(a_of(tile), m_, k_);
      if (is_b_quantized()) {
        dot_dequantised(a, tile, sums);
      } else if (by_dots) {
        primitives<T>().dot_rows({m_, a.row(0), a.stride(), b_of(tile).transposed(), tile.columns,
                                  k_, sums.row(0), sums.stride()});
      } else {
        sums.clear(m_);
        primitives<T>().add_weighted_rows(
            {m_, a.row(0), a.stride(), b_of(tile), k_, tile.columns, sums.row(0), sums.stride()});
      }
    });
  }

  void dot_dequantised(const Block<T>& a, const Tile& tile, const Block<T>& sums) const {
    constexpr int64_t band = 4;  // as many rows as dot_rows reads side by side
    const Block<float> w(band, k_);
    for (int64_t j = 0; j < tile.columns; j += band) {
      const int64_t rows = std::min(band, tile.columns - j);
      blocks_of(tile).from(j, 0).dequantize(rows, k_, w.row(0), w.stride());
      primitives<T>().dot_rows(
          {m_, a.row(0), a.stride(), w.matrix(), rows, k_, sums.row(0) + j, sums.stride()});
    }
  }

  void run_packed() const {
    int64_t down = ceil_div(m_, most_tile_rows);
    int64_t across = ceil_div(n_, most_tile_columns);
    const auto rows = [&] { return round_up(ceil_div(m_, down), register_rows); };
    const auto columns = [&] { return round_up(ceil_div(n_, across), panel_width); };
    // Smaller tiles pack more often, so split only while threads would be left idle.
    const int64_t threads = cpu_threads();
    const auto is_balanced = [&] {
      const int64_t tiles = batches_ * ceil_div(m_, rows()) * ceil_div(n_, columns());
      return tiles % threads == 0 || tiles >= 4 * threads;
    };
    while (!is_balanced() && std::max(rows(), columns()) > panel_width) {
      ++(rows() > columns() ? down : across);
    }
    for_each_tile(rows(), columns(),
                  [&](const Tile& tile, const Block<T>& sums) { sum_packed(tile, sums); });
  }

  void sum_packed(const Tile& tile, const Block<T>& sums) const {
    const Matrix a = a_of(tile);
    const int64_t unit = std::max(max_lanes, block_size(args_.b.dtype()));
    const int64_t step = round_up(ceil_div(k_, ceil_div(k_, panel_depth / unit * unit)), unit);
    const Block<T> strip(tile.rows, step);
    const Block<T> panel(step, panel_width);
    for (int64_t k = 0; k < k_; k += step) {
      const int64_t depth = std::min(step, k_ - k);
      strip.pack(a.from(0, k), tile.rows, depth);
      for (int64_t j = 0; j < tile.columns; j += panel_width) {
        const int64_t width = std::min(panel_width, tile.columns - j);
        pack_panel(tile, k, j, depth, width, panel);
        primitives<T>().multiply({tile.rows, width, depth, strip.row(0), strip.stride(), 1,
                                  panel.row(0), panel.stride(), sums.row(0) + j, sums.stride(),
                                  k > 0});
      }
    }
  }

  void pack_panel(const Tile& tile, int64_t k, int64_t j, int64_t depth, int64_t width,
                  const Block<T>& panel) const {
    if (!is_b_quantized()) return panel.pack(b_of(tile).from(k, j), depth, width);
    const Block<float> w(max_lanes, depth);
    for (int64_t done = 0; done < width; done += max_lanes) {
      const int64_t rows = std::min(max_lanes, width - done);
      blocks_of(tile).from(j + done, k).dequantize(rows, depth, w.row(0), w.stride());
      panel.pack(w.matrix().transposed(), depth, rows, 0, done);
    }
  }

  void finish(const Tile& tile, const Block<T>& sums) const {
    const Primitives<T>& math = primitives<T>();
    const auto part_of = [&](const Tensor& x) {
      return batch_of(x, tile.batch).from(tile.top, tile.left);
    };
    const Matrix out = part_of(args_.out);
    const Matrix residual = part_of(args_.residual);
    const Matrix pre_activation = part_of(args_.pre_activation);
    const int64_t n = tile.columns;
    const Block<T> work(2, n);
    const Line bias_line = line_of(args_.bias).from(tile.left);
    const T* const bias = bias_line ? load(bias_line, n, work.row(0)) : nullptr;
    const FormulaLoop<T> add = math.formula(Formula::add);
    const FormulaLoop<T> activate = math.formula(activation_formula(args_.activation));
    for (int64_t i = 0; i < tile.rows; ++i) {
      T* const z = sums.row(i);
      if (bias != nullptr) add(z, bias, nullptr, z, n);
      if (pre_activation) store(z, n, pre_activation.row(i));
      if (args_.activation != Activation::none) activate(z, nullptr, nullptr, z, n);
      if (residual) add(z, load(residual.row(i), n, work.row(1)), nullptr, z, n);
      store(z, n, out.row(i));
    }
  }

  const MatmulArgs& args_;
  int64_t batches_, m_, k_, n_;
  std::optional<Block<T>> normalised_;
};

}  // namespace

void CpuBackend::matmul(const MatmulArgs& args) {
  if (args.gated) return matmul_then_gate(args);
  visit_sum_type(args.out, [&]<class T>(T) { Multiplication<T>(args).run(); });
}

}  // namespace weft::cpu
