// Matrix products of many rows, which are bound by arithmetic.
//
// The right operand is packed into panels that stay in the second-level cache. The left one passes
// over them a band of rows at a time, and the memory of the next band is fetched meanwhile.
#include "backend/cpu/matmul_tiles.h"

namespace weft::cpu {
namespace {

constexpr int64_t band_rows = 8 * register_rows;

// The size of tiles along one axis.
struct TileSide {
  int64_t most, unit;
};

// `width` columns of the right operand, in panels that start `gap` values apart.
template <class T>
struct Panels {
  const T* first;
  int64_t gap, depth, width;

  // c = band · panels + addends. Both matrices hold T.
  void multiply(const Matrix& band, int64_t rows, const Matrix& c,
                std::span<const Addend<T>> addends, Prefetcher* ahead = nullptr) const {
    primitives<T>().multiply({rows, width, depth, band.first_row.as<T>(), band.row_stride,
                              band.first_row.stride, first, panel_width, gap, c.first_row.as<T>(),
                              c.row_stride, addends, ahead});
  }
};

template <class T>
class PackedProduct : TiledProduct<T> {
  using Base = TiledProduct<T>;
  using Base::a_of, Base::b_of, Base::blocks_of, Base::is_b_quantized;
  using Base::args_, Base::batches_, Base::m_, Base::k_, Base::n_;

 public:
  explicit PackedProduct(const MatmulArgs& args) : Base(args) {}

  void run() const {
    if constexpr (std::is_same_v<T, float>) {
      if (suits_swapping()) return run_swapped();
    }
    // The panels, and the sums that wait for the next step, each fill at most 512 KiB.
    const int64_t most_columns = step_ <= 256 ? 512 : 256;
    const int64_t most_rows = step_ >= k_ ? 1536 : (1 << 17) / std::min(n_, most_columns);
    for_each_large_tile({most_rows, register_rows}, {most_columns, panel_width},
                        [&](const Tile& tile) { run_tile(tile); });
  }

 private:
  // Equal steps along K, of whole blocks. Where a's columns are dense, as in a weight's gradient,
  // each adds a cache line to those that a band must keep in the first-level cache.
  int64_t depth_step() const {
    const int64_t most = a_of({}).first_row.stride != 1 ? 64 : 512;
    return round_up(ceil_div(k_, ceil_div(k_, most)),
                    std::max(max_lanes, block_size(args_.b.dtype())));
  }

  // Smaller tiles pack more often, so this splits only while threads would be left idle.
  template <class Run>
  void for_each_large_tile(TileSide height, TileSide width, const Run& run) const {
    int64_t down = ceil_div(m_, height.most);
    int64_t across = ceil_div(n_, width.most);
    const auto rows = [&] { return round_up(ceil_div(m_, down), height.unit); };
    const auto columns = [&] { return round_up(ceil_div(n_, across), width.unit); };
    const int64_t threads = cpu_threads();
    const auto is_balanced = [&] {
      const int64_t tiles = batches_ * ceil_div(m_, rows()) * ceil_div(n_, columns());
      return tiles % threads == 0 || tiles >= 4 * threads;
    };
    while (!is_balanced() && std::max(rows(), columns()) > panel_width) {
      ++(rows() > columns() ? down : across);
    }
    this->for_each_tile(rows(), columns(), run);
  }

  void run_tile(const Tile& tile) const {
    const Matrix a = a_of(tile);
    const Epilogue<T> epilogue(args_, tile, true);
    const bool keeps_sums = step_ < k_;
    const Block<T> sums(keeps_sums ? tile.rows : band_rows, tile.columns);
    const Block<T> packed(ceil_div(tile.columns, panel_width) * step_, panel_width);
    const Block<T> copy(band_rows, step_);
    for (int64_t k = 0; k < k_; k += step_) {
      const int64_t depth = std::min(step_, k_ - k);
      const bool is_last = k + depth == k_;
      const Panels<T> panels = pack_panels(tile, k, depth, packed);
      for (int64_t i = 0; i < tile.rows; i += band_rows) {
        const int64_t rows = std::min(band_rows, tile.rows - i);
        Prefetcher ahead;
        if (is_last) epilogue.announce(i + rows, std::min(band_rows, tile.rows - i - rows), ahead);
        announce_operands(tile, i, k, ahead);

        Matrix c = sums.matrix().from(keeps_sums ? i : 0, 0);
        Addend<T> addends[3];
        Addend<T>* end = addends;
        if (k > 0) *end++ = {c.first_row.as<T>(), c.row_stride};
        if (is_last) c = epilogue.add_first_steps(i, c, end);
        panels.multiply(as_t(a.from(i, k), rows, depth, copy), rows, c, {addends, end}, &ahead);
        if (is_last) epilogue.finish(i, rows, c);
      }
    }
  }

  // The band of a after the one at (i, k), and this band's share of the next step's part of b.
  void announce_operands(const Tile& tile, int64_t i, int64_t k, Prefetcher& ahead) const {
    const auto depth_at = [&](int64_t start) { return std::min(step_, k_ - start); };
    const bool wraps = i + band_rows >= tile.rows;
    const int64_t next_i = wraps ? 0 : i + band_rows;
    const int64_t next_k = wraps ? k + step_ : k;
    ahead.add(a_of(tile).from(next_i, next_k), std::min(band_rows, tile.rows - next_i),
              depth_at(next_k));
    if (is_b_quantized() || k + step_ >= k_) return;
    const int64_t share =
        round_up(ceil_div(tile.columns, ceil_div(tile.rows, band_rows)), max_lanes);
    const int64_t j = i / band_rows * share;
    ahead.add(b_of(tile).from(k + step_, j), depth_at(k + step_),
              std::min(share, tile.columns - j));
  }

  // The same values as T, in their own memory if that will do.
  static Matrix as_t(const Matrix& x, int64_t rows, int64_t columns, const Block<T>& copy) {
    if (x.first_row.is_array_of<T>() || x.transposed().first_row.is_array_of<T>()) return x;
    copy.pack(x, rows, columns);
    return copy.matrix();
  }

  Panels<T> pack_panels(const Tile& tile, int64_t k, int64_t depth, const Block<T>& packed) const {
    for (int64_t j = 0, top = 0; j < tile.columns; j += panel_width, top += depth) {
      const int64_t width = std::min(panel_width, tile.columns - j);
      if (!is_b_quantized()) {
        packed.pack(b_of(tile).from(k, j), depth, width, top);
        continue;
      }
      const Block<float> w(max_lanes, depth);
      for (int64_t done = 0; done < width; done += max_lanes) {
        const int64_t rows = std::min(max_lanes, width - done);
        blocks_of(tile).from(j + done, k).dequantize(rows, depth, w.row(0), w.stride());
        packed.pack(w.matrix().transposed(), depth, rows, top, done);
      }
    }
    return {packed.row(0), depth * panel_width, depth, tile.columns};
  }

  bool suits_swapping() const {
    constexpr int64_t most_rows = 256;     // beyond which transposing b costs little
    constexpr int64_t least_size = 256;    // to pay for transposing a and the result
    constexpr int64_t most_depth = 32768;  // since all of a is copied
    return batches_ == 1 && this->has_dense_b_columns() && m_ <= most_rows &&
           std::min(k_, n_) >= least_size && k_ <= most_depth;
  }

  // Computes the result's transpose, bᵀ · aᵀ. Then a is packed once for all tiles, and a weight
  // stored (out, in) is only widened, a band at a time.
  void run_swapped() const {
    const int64_t steps = ceil_div(k_, step_);
    const int64_t count = ceil_div(m_, panel_width);
    const Block<T> packed(count * k_, panel_width);
    parallel_for(count * steps, [&](int64_t index) {
      const int64_t top = index / steps * panel_width;
      const int64_t k = index % steps * step_;
      packed.pack(a_of({}).from(top, k).transposed(), std::min(step_, k_ - k),
                  std::min(panel_width, m_ - top), index / steps * k_ + k);
    });
    for_each_large_tile({m_, panel_width}, {384, band_rows}, [&](const Tile& tile) {
      const Block<T> transposed(tile.columns, tile.rows);
      sum_swapped(tile, packed.row(tile.top / panel_width * k_), transposed);
      const Epilogue<T> epilogue(args_, tile);
      const Block<T> sums(max_lanes, tile.columns);
      for (int64_t i = 0; i < tile.rows; i += max_lanes) {
        const int64_t rows = std::min(max_lanes, tile.rows - i);
        sums.pack(transposed.matrix().transposed().from(i, 0), rows, tile.columns);
        epilogue.finish(i, rows, sums.matrix());
      }
    });
  }

  void sum_swapped(const Tile& tile, const T* packed, const Block<T>& sums) const {
    constexpr int64_t band = register_rows;  // so that it stays in the first-level cache
    const Block<T> copy(band, step_);
    const Matrix dense = is_b_quantized() ? Matrix{} : b_of(tile).transposed();
    const QuantizedRows blocks = dense ? QuantizedRows{} : blocks_of(tile);
    for (int64_t k = 0; k < k_; k += step_) {
      const int64_t depth = std::min(step_, k_ - k);
      const Panels<T> panels{packed + k * panel_width, k_ * panel_width, depth, tile.rows};
      for (int64_t j = 0; j < tile.columns; j += band) {
        const int64_t rows = std::min(band, tile.columns - j);
        if (!dense) blocks.from(j, k).dequantize(rows, depth, copy.row(0), copy.stride());
        const Matrix w = dense ? as_t(dense.from(j, k), rows, depth, copy) : copy.matrix();
        const Addend<T> earlier{sums.row(j), sums.stride()};
        panels.multiply(w, rows, sums.matrix().from(j, 0), std::span(&earlier, k > 0 ? 1 : 0));
      }
    }
  }

  int64_t step_ = depth_step();
};

}  // namespace

void multiply_packed(const MatmulArgs& args) {
  visit_sum_type(args.out, [&]<class T>(T) { PackedProduct<T>(args).run(); });
}

}  // namespace weft::cpu
