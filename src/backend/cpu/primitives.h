// The inner loops that every kernel is written over. They are SIMD for f32, and plain for f64.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>

#include "backend/cpu/formulas/loops.h"
#include "backend/cpu/layout.h"
#include "core/blocks.h"
#include "core/philox.h"

namespace weft::cpu {

class Prefetcher;

/// The most f32 lanes in a vector. Rows of Product::b and c are padded to a multiple of it.
constexpr int64_t max_lanes = 16;

/// Rows of a Product that are summed together in registers; a multiple of it wastes none.
constexpr int register_rows = 6;

/// Columns of Product::b that lie side by side.
constexpr int64_t panel_width = 64;

/// A matrix that is added to a Product, with rows padded like c's. It may be c, or one row
/// repeated.
template <class T>
struct Addend {
  const T* data;
  int64_t row_stride;
};

/// c = a · b + each addend in turn, on blocks that are in cache. Each sum runs in order of k.
template <class T>
struct Product {
  int64_t m, n, k;
  const T* a;
  int64_t a_row_stride, a_column_stride;
  const T* b;
  int64_t b_row_stride, b_panel_stride;
  T* c;
  int64_t c_row_stride;
  std::span<const Addend<T>> addends;
  Prefetcher* ahead = nullptr;

  const T* b_column(int64_t j) const {
    return b + j / panel_width * b_panel_stride + j % panel_width;
  }
};

/// A few rows against the rows of a large matrix, which is read once, in its own dtype.
template <class T>
struct StreamedProduct {
  int64_t m;
  const T* a;
  int64_t a_row_stride;
  Matrix w;  // (w_rows, w_columns); is_streamable
  int64_t w_rows, w_columns;
  T* c;
  int64_t c_row_stride;
};

inline bool is_streamable(const Line& line) {
  return line.stride == 1 &&
         (line.dtype == DType::f32 || line.dtype == DType::f16 || line.dtype == DType::bf16);
}

/// p = p * decay - step_size * m / (sqrt(v) * root_correction + epsilon), after m and v move.
template <class T>
struct AdamWFactors {
  T gradient_factor, one_minus_beta1, beta2, one_minus_beta2;
  T decay, step_size, root_correction, epsilon;
};

template <class T>
struct Exponentials {
  T peak, sum;

  T log_sum_exp() const { return peak + std::log(sum); }
};

/// Each step of a row's norm waits for the one before, so rows take each step together.
constexpr int64_t most_norm_rows = 8;

/// out = (x - mean) * scale * gain + bias, where scale = 1 / deviation.
template <class T>
struct NormRows {
  int64_t rows, n;
  const T* x;
  int64_t x_row_stride;
  bool centred;
  T epsilon;
  const T *gain, *bias;  // optional
  T* out;
  int64_t out_row_stride;
  T* scales;  // receives one for each row
};

struct DropoutDraw {
  PhiloxWords key;
  uint32_t threshold;
  double kept_factor;
};

/// An output may be the same array as an input, except in the products and the transpose.
template <class T>
struct Primitives {
  FormulaLoop<T> (*formula)(Formula formula);

  T (*sum)(const T* x, int64_t n);
  T (*dot)(const T* x, const T* y, int64_t n);
  /// NaN wins.
  T (*max)(const T* x, int64_t n);
  /// out = (x + shift) * scale.
  void (*shift_scale)(const T* x, T shift, T scale, T* out, int64_t n);
  /// out = x * scale + y.
  void (*scale_add)(const T* x, T scale, const T* y, T* out, int64_t n);
  /// out = exp(x + shift). Returns the sum.
  T (*exp_sum)(const T* x, T shift, T* out, int64_t n);
  /// Turns n scores into weights p = exp(score + shift), and their gradient into that of the
  /// scores: d = (d - Σ p d) p. Both arrays are padded to max_lanes, and are zeroed from n to
  /// `end`.
  void (*softmax_gradient)(T* p, T shift, T* d, int64_t n, int64_t end);
  /// x = exp(x - peak), padded and zeroed likewise. Otherwise as `exponentiate` in softmax.h.
  Exponentials<T> (*exponentiate_padded)(T* x, int64_t n, int64_t end);
  void (*normalise)(const NormRows<T>& rows);
  void (*adamw)(const AdamWFactors<T>& factors, T* p, const T* g, T* m, T* v, int64_t n);
  /// 0 or the kept factor, for n elements of a row from `first`, a multiple of 8.
  void (*dropout_factors)(const DropoutDraw& draw, uint32_t row, int64_t first, T* out, int64_t n);

  void (*multiply)(const Product<T>& product);
  /// c = a · wᵀ.
  void (*dot_rows)(const StreamedProduct<T>& product);
  /// c += a · w.
  void (*add_weighted_rows)(const StreamedProduct<T>& product);
  /// out[i][j] = source[i][j], for a source that is_streamable.
  void (*widen_rows)(const Matrix& source, int64_t rows, int64_t columns, T* out,
                     int64_t out_row_stride);
  /// The same into out[j][i].
  void (*transpose)(const Matrix& source, int64_t rows, int64_t columns, T* out,
                    int64_t out_row_stride);

  void apply(Formula which, const T* a, const T* b, T* out, int64_t n) const {
    formula(which)(a, b, nullptr, out, n);
  }
};

/// A BlockDot needs rows at least this long, and pads activations to a multiple of it.
constexpr int64_t block_dot_step = 128;

/// Activations as 16-bit integers, with the scale and the sum of each group of 16 or more.
struct RoundedRow {
  int16_t* codes;  // starts on a cache line
  float* scales;
  float* sums;
};

/// Dot products with rows of one quantized type, straight from their blocks.
struct BlockDot {
  DType dtype;
  void (*round)(const float* x, int64_t n, const RoundedRow& out);
  float (*dot)(const RoundedRow& x, const std::byte* blocks, int64_t n);
  /// Optional: the same values as expand_blocks gives, sooner.
  void (*dequantize)(const std::byte* blocks, int64_t n, float* out) = nullptr;
};

struct SimdPrimitives : Primitives<float> {
  /// For a destination that is_streamable.
  void (*narrow)(const float* x, int64_t n, const Line& destination);
  /// The first n values.
  void (*expand_blocks)(const UnpackedBlocks& blocks, int64_t n, float* out);
  /// Null if this type, or this instruction set, has none.
  const BlockDot* (*block_dot)(DType dtype);
  /// out[i] = philox(first + i, counter1, key), for max_lanes blocks.
  void (*philox_blocks)(uint32_t first, uint32_t counter1, const PhiloxWords& key,
                        PhiloxWords* out);
  const char* instruction_set;
};

/// The best that this processor runs, within the limit that WEFT_CPU_SIMD sets.
const SimdPrimitives& simd_primitives();
const Primitives<double>& f64_primitives();

template <class T>
const Primitives<T>& primitives() {
  if constexpr (std::is_same_v<T, float>) {
    return simd_primitives();
  } else {
    return f64_primitives();
  }
}

}  // namespace weft::cpu
