// The f64 primitives: plain loops, which the f32 ones and the GPU's kernels are checked against.
#include <algorithm>
#include <cmath>
#include <functional>

#include "backend/cpu/convert.h"
#include "backend/cpu/memory.h"
#include "backend/cpu/primitives.h"

namespace weft::cpu {
namespace {

template <class T>
struct Plain {
  static T sum(const T* x, int64_t n) {
    double total = 0;
    for (int64_t i = 0; i < n; ++i) total += x[i];
    return total;
  }

  static T dot(const T* x, const T* y, int64_t n) {
    double total = 0;
    for (int64_t i = 0; i < n; ++i) total += x[i] * y[i];
    return total;
  }

  template <class Beats>
  static T extreme(const T* x, int64_t n) {
    T best = x[0];
    for (int64_t i = 1; i < n; ++i) {
      if (Beats()(x[i], best) || std::isnan(x[i])) best = x[i];
    }
    return best;
  }

  static void shift_scale(const T* x, T shift, T scale, T* out, int64_t n) {
    for (int64_t i = 0; i < n; ++i) out[i] = (x[i] + shift) * scale;
  }

  static void scale_add(const T* x, T scale, const T* y, T* out, int64_t n) {
    for (int64_t i = 0; i < n; ++i) out[i] = x[i] * scale + y[i];
  }

  static T exp_sum(const T* x, T shift, T* out, int64_t n) {
    for (int64_t i = 0; i < n; ++i) out[i] = std::exp(x[i] + shift);
    return sum(out, n);
  }

  static void adamw(const AdamWFactors<T>& f, T* p, const T* g, T* m, T* v, int64_t n) {
    for (int64_t i = 0; i < n; ++i) {
      const T gradient = g[i] * f.gradient_factor;
      m[i] += f.one_minus_beta1 * (gradient - m[i]);
      v[i] = f.beta2 * v[i] + f.one_minus_beta2 * gradient * gradient;
      p[i] =
          p[i] * f.decay - f.step_size * m[i] / (std::sqrt(v[i]) * f.root_correction + f.epsilon);
    }
  }

  static void multiply(const Product<T>& p) {
    for (int64_t i = 0; i < p.m; ++i) {
      T* const c = p.c + i * p.c_row_stride;
      if (!p.accumulate) std::fill_n(c, p.n, 0);
      for (int64_t k = 0; k < p.k; ++k) {
        scale_add(p.b + k * p.b_row_stride, p.a[i * p.a_row_stride + k * p.a_column_stride], c, c,
                  p.n);
      }
    }
  }

  // Calls use(j, row) for each row of the matrix, as an array.
  template <class Use>
  static void for_each_row(const Matrix& matrix, int64_t rows, int64_t columns, const Use& use) {
    const Scratch<T> buffer(columns);
    for (int64_t j = 0; j < rows; ++j) use(j, load(matrix.row(j), columns, buffer.data()));
  }

  static void dot_rows(const StreamedProduct<T>& p) {
    for_each_row(p.w, p.w_rows, p.w_columns, [&](int64_t j, const T* row) {
      for (int64_t i = 0; i < p.m; ++i) {
        p.c[i * p.c_row_stride + j] = dot(p.a + i * p.a_row_stride, row, p.w_columns);
      }
    });
  }

  static void add_weighted_rows(const StreamedProduct<T>& p) {
    for_each_row(p.w, p.w_rows, p.w_columns, [&](int64_t j, const T* row) {
      for (int64_t i = 0; i < p.m; ++i) {
        T* const c = p.c + i * p.c_row_stride;
        scale_add(row, p.a[i * p.a_row_stride + j], c, c, p.w_columns);
      }
    });
  }

  static void transpose(const Matrix& source, int64_t rows, int64_t columns, T* out,
                        int64_t out_row_stride) {
    for (int64_t j = 0; j < columns; ++j) {
      load_into(source.transposed().row(j), rows, out + j * out_row_stride);
    }
  }

  static constexpr Primitives<T> table = {
      .formula = scalar_formula<T>,
      .sum = sum,
      .dot = dot,
      .max = extreme<std::greater<>>,
      .min = extreme<std::less<>>,
      .shift_scale = shift_scale,
      .scale_add = scale_add,
      .exp_sum = exp_sum,
      .adamw = adamw,
      .multiply = multiply,
      .dot_rows = dot_rows,
      .add_weighted_rows = add_weighted_rows,
      .transpose = transpose,
  };
};

}  // namespace

template <>
const Primitives<double>& primitives<double>() {
  return Plain<double>::table;
}
template <>
const Primitives<float>& primitives<float>() {
  return Plain<float>::table;
}
const char* instruction_set() { return "scalar"; }

}  // namespace weft::cpu
