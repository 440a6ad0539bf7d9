// Matrix products of a few rows, which are bound by memory and read b once as it lies.
#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/matmul_tiles.h"
#include "core/unfused.h"

namespace weft::cpu {
namespace {

template <class T>
class FlatProduct : TiledProduct<T> {
  using Base = TiledProduct<T>;
  using Base::a_of, Base::b_of, Base::blocks_of, Base::args_, Base::m_, Base::k_, Base::n_;

 public:
  explicit FlatProduct(const MatmulArgs& args) : Base(args) {}

  void run() const {
    if constexpr (std::is_same_v<T, float>) {
      if (RoundedRows::suit(args_.b.dtype(), m_, k_)) return run_rounded();
    }
    run_streamed();
  }

 private:
  // Calls sum(tile, block) to fill a block with each tile's products.
  template <class Sum>
  void sum_tiles(const Sum& sum) const {
    const int64_t tasks = ceil_div((by_dots_ ? 4 : 1) * cpu_threads(), this->batches_);
    const int64_t columns = std::min(round_up(ceil_div(n_, tasks), by_dots_ ? 16 : 64), chunk_size);
    this->for_each_tile(m_, columns, [&](const Tile& tile) {
      const Block<T> sums(tile.rows, tile.columns);
      sum(tile, sums);
      Epilogue<T>(args_, tile).finish(0, tile.rows, sums.matrix());
    });
  }

  void run_rounded() const {
    const RoundedRows a(args_.b.dtype(), a_of({}), m_, k_);
    sum_tiles([&](const Tile& tile, const Block<T>& sums) {
      a.dot(blocks_of(tile), tile.columns, sums.row(0), sums.stride());
    });
  }

  void run_streamed() const {
    sum_tiles([&](const Tile& tile, const Block<T>& sums) {
      const Block<T> a(m_, k_);
      a.pack(a_of(tile), m_, k_);
      if (this->is_b_quantized()) {
        dot_dequantised(a, tile, sums);
      } else if (by_dots_) {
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

  bool by_dots_ = this->has_dense_b_columns();
};

bool is_flat_product(const MatmulArgs& args) {
  constexpr int64_t most_rows = 12;
  if (args.a.size(1) > most_rows) return false;
  const Matrix b = matrix_of(args.b);
  return is_quantized(args.b.dtype()) || is_streamable(b.first_row) ||
         is_streamable(b.transposed().first_row);
}

}  // namespace

void CpuBackend::matmul(const MatmulArgs& args) {
  if (args.gated) return matmul_then_gate(args);
  if (!is_flat_product(args)) return multiply_packed(args);
  visit_sum_type(args.out, [&]<class T>(T) { FlatProduct<T>(args).run(); });
}

}  // namespace weft::cpu
