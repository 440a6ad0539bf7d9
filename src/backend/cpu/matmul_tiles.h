// What the methods of the matrix product share: its operands, tiles and epilogue. A task sums one
// tile of the result over all of K. How the result is tiled does not change any sum.
#pragma once

#include <optional>

#include "backend/cpu/block.h"
#include "backend/cpu/norm.h"
#include "backend/cpu/prefetch.h"
#include "backend/cpu/quantized.h"
#include "core/kernel_args.h"

namespace weft::cpu {

struct Tile {
  int64_t batch, top, left, rows, columns;

  Matrix part_of(const Tensor& x) const { return batch_of(x, batch).from(top, left); }
};

template <class T>
class TiledProduct {
 protected:
  explicit TiledProduct(const MatmulArgs& args)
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

  Matrix a_of(const Tile& tile) const {
    return (normalised_ ? normalised_->matrix() : batch_of(args_.a, tile.batch)).from(tile.top, 0);
  }
  Matrix b_of(const Tile& tile) const { return batch_of(args_.b, tile.batch).from(0, tile.left); }

  bool is_b_quantized() const { return is_quantized(args_.b.dtype()); }
  /// As in a weight stored (out, in).
  bool has_dense_b_columns() const {
    return is_b_quantized() || is_streamable(matrix_of(args_.b).transposed().first_row);
  }
  /// The tile's columns of a quantized b, as rows.
  QuantizedRows blocks_of(const Tile& tile) const {
    return QuantizedRows::of(args_.b, k_).from(tile.left, 0);
  }

  template <class Run>
  void for_each_tile(int64_t rows, int64_t columns, const Run& run) const {
    const int64_t down = ceil_div(m_, rows);
    const int64_t across = ceil_div(n_, columns);
    const int64_t cost = ceil_div(rows, 8) * std::min(columns, n_) * k_;
    parallel_ranges(batches_ * down * across, cost, [&](int64_t begin, int64_t end) {
      for (int64_t index = begin; index < end; ++index) {
        const int64_t top = index % down * rows;
        const int64_t left = index / down % across * columns;
        run(Tile{index / down / across, top, left, std::min(rows, m_ - top),
                 std::min(columns, n_ - left)});
      }
    });
  }

  const MatmulArgs& args_;
  int64_t batches_, m_, k_, n_;

 private:
  std::optional<Block<T>> normalised_;
};

/// Turns a tile's sums into its results. Rows count from the tile's top.
template <class T>
class Epilogue {
 public:
  /// With `shared`, the product's last step does the part that add_first_steps() describes.
  Epilogue(const MatmulArgs& args, const Tile& tile, bool shared = false)
      : n_(tile.columns),
        out_(tile.part_of(args.out)),
        residual_(tile.part_of(args.residual)),
        pre_activation_(tile.part_of(args.pre_activation)) {
    if (args.bias.defined()) {
      work_.pack({line_of(args.bias).from(tile.left)}, 1, n_);
      bias_ = work_.row(0);
    }
    if (args.activation != Activation::none) {
      activate_ = primitives<T>().formula(activation_formula(args.activation));
    }
    if (!shared) return;
    early_bias_ = std::exchange(bias_, nullptr);
    if (pre_activation_) {
      if (holds_vectors(pre_activation_)) target_ = pre_activation_;
    } else if (holds_vectors(out_) && (!residual_ || (!activate_ && holds_vectors(residual_)))) {
      target_ = out_;
      early_residual_ = std::exchange(residual_, {});
    }
  }

  /// Appends what the last step of the product adds to rows from `first`, and returns where it puts
  /// them, which is `sums` unless they can go straight into a tensor.
  Matrix add_first_steps(int64_t first, const Matrix& sums, Addend<T>*& addends) const {
    if (early_bias_ != nullptr) *addends++ = {early_bias_, 0};
    if (early_residual_) {
      *addends++ = {early_residual_.row(first).as<T>(), early_residual_.row_stride};
    }
    return target_ ? target_.from(first, 0) : sums;
  }

  void announce(int64_t first, int64_t rows, Prefetcher& ahead) const {
    for (const Matrix* part : {&pre_activation_, &residual_, &early_residual_, &out_}) {
      if (*part) ahead.add(part->from(first, 0), rows, n_);
    }
  }

  /// May overwrite the sums. The last step writes straight to the result where it can.
  void finish(int64_t first, int64_t rows, const Matrix& sums) const {
    if (target_ && !pre_activation_ && !activate_) return;
    for (int64_t i = first; i < first + rows; ++i) {
      T* z = sums.row(i - first).as<T>();
      T* const result = staging(out_.row(i), work_.row(2));
      if (bias_ != nullptr) add_(z, bias_, nullptr, z, n_);
      if (pre_activation_) store(z, n_, pre_activation_.row(i));
      if (activate_ != nullptr) {
        T* const y = residual_ ? work_.row(2) : result;  // the residual may be the result's memory
        activate_(std::exchange(z, y), nullptr, nullptr, y, n_);
      }
      if (residual_) {
        add_(std::exchange(z, result), load(residual_.row(i), n_, work_.row(1)), nullptr, result,
             n_);
      }
      store(z, n_, out_.row(i));
    }
  }

 private:
  bool holds_vectors(const Matrix& x) const {
    return x.first_row.is_array_of<T>() && n_ % max_lanes == 0;
  }

  int64_t n_;
  Matrix out_, residual_, pre_activation_;
  Matrix early_residual_, target_;
  Block<T> work_{3, n_};
  const T* bias_ = nullptr;
  const T* early_bias_ = nullptr;
  FormulaLoop<T> add_ = primitives<T>().formula(Formula::add);
  FormulaLoop<T> activate_ = nullptr;
};

/// The method for many rows, and for any strides.
void multiply_packed(const MatmulArgs& args);

}  // namespace weft::cpu
