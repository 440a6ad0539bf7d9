// The f64 primitives: plain loops, which the f32 ones and the GPU's kernels are checked against.
#include <algorithm>
#include <cmath>

#include "backend/cpu/convert.h"
#include "backend/cpu/memory.h"
#include "backend/cpu/primitives.h"
#include "backend/cpu/softmax.h"

namespace weft::cpu {
namespace {

double sum(const double* x, int64_t n) {
  double total = 0;
  for (int64_t i = 0; i < n; ++i) total += x[i];
  return total;
}

double dot(const double* x, const double* y, int64_t n) {
  double total = 0;
  for (int64_t i = 0; i < n; ++i) total += x[i] * y[i];
  return total;
}

double largest_of(const double* x, int64_t n) {
  double best = x[0];
  for (int64_t i = 1; i < n; ++i) {
    if (x[i] > best || std::isnan(x[i])) best = x[i];
  }
  return best;
}

void shift_scale(const double* x, double shift, double scale, double* out, int64_t n) {
  for (int64_t i = 0; i < n; ++i) out[i] = (x[i] + shift) * scale;
}

void scale_add(const double* x, double scale, const double* y, double* out, int64_t n) {
  for (int64_t i = 0; i < n; ++i) out[i] = x[i] * scale + y[i];
}

double exp_sum(const double* x, double shift, double* out, int64_t n) {
  for (int64_t i = 0; i < n; ++i) out[i] = std::exp(x[i] + shift);
  return sum(out, n);
}

void softmax_gradient(double* p, double shift, double* d, int64_t n, int64_t end) {
  exp_sum(p, shift, p, n);
  const double mean = dot(p, d, n);
  for (int64_t i = 0; i < n; ++i) d[i] = (d[i] - mean) * p[i];
  std::fill(p + n, p + end, 0);
  std::fill(d + n, d + end, 0);
}

Exponentials<double> exponentiate_padded(double* x, int64_t n, int64_t end) {
  std::fill(x + n, x + end, 0);
  return exponentiate(x, x, n);
}

void normalise(const NormRows<double>& p) {
  const auto size = static_cast<double>(p.n);
  for (int64_t r = 0; r < p.rows; ++r) {
    const double* const x = p.x + r * p.x_row_stride;
    double* const out = p.out + r * p.out_row_stride;
    shift_scale(x, p.centred ? -sum(x, p.n) / size : 0, 1, out, p.n);
    p.scales[r] = 1 / std::sqrt(dot(out, out, p.n) / size + p.epsilon);
    for (int64_t i = 0; i < p.n; ++i) {
      out[i] *= p.scales[r];
      if (p.gain != nullptr) out[i] *= p.gain[i];
      if (p.bias != nullptr) out[i] += p.bias[i];
    }
  }
}

void adamw(const AdamWFactors<double>& f, double* p, const double* g, double* m, double* v,
           int64_t n) {
  for (int64_t i = 0; i < n; ++i) {
    const double gradient = g[i] * f.gradient_factor;
    m[i] += f.one_minus_beta1 * (gradient - m[i]);
    v[i] = f.beta2 * v[i] + f.one_minus_beta2 * gradient * gradient;
    p[i] = p[i] * f.decay - f.step_size * m[i] / (std::sqrt(v[i]) * f.root_correction + f.epsilon);
  }
}

void dropout_factors(const DropoutDraw& draw, uint32_t row, int64_t first, double* out, int64_t n) {
  PhiloxWords words{};
  for (int64_t i = 0; i < n; ++i) {
    if (i % 8 == 0) words = philox((first + i) / 8, row, draw.key);
    out[i] = dropout_keeps(words, i % 8, draw.threshold) ? draw.kept_factor : 0;
  }
}

void multiply(const Product<double>& p) {
  for (int64_t left = 0; left < p.n; left += panel_width) {
    const int64_t width = std::min(panel_width, p.n - left);
    for (int64_t i = 0; i < p.m; ++i) {
      double sums[panel_width] = {};
      for (int64_t k = 0; k < p.k; ++k) {
        scale_add(p.b_column(left) + k * p.b_row_stride,
                  p.a[i * p.a_row_stride + k * p.a_column_stride], sums, sums, width);
      }
      for (const Addend<double>& addend : p.addends) {
        scale_add(addend.data + i * addend.row_stride + left, 1, sums, sums, width);
      }
      std::copy_n(sums, width, p.c + i * p.c_row_stride + left);
    }
  }
}

// Calls use(j, row) for each row of the matrix, as an array.
template <class Use>
void for_each_row(const Matrix& matrix, int64_t rows, int64_t columns, const Use& use) {
  const Scratch<double> buffer(columns);
  for (int64_t j = 0; j < rows; ++j) use(j, load(matrix.row(j), columns, buffer.data()));
}

void dot_rows(const StreamedProduct<double>& p) {
  for_each_row(p.w, p.w_rows, p.w_columns, [&](int64_t j, const double* row) {
    for (int64_t i = 0; i < p.m; ++i) {
      p.c[i * p.c_row_stride + j] = dot(p.a + i * p.a_row_stride, row, p.w_columns);
    }
  });
}

void add_weighted_rows(const StreamedProduct<double>& p) {
  for_each_row(p.w, p.w_rows, p.w_columns, [&](int64_t j, const double* row) {
    for (int64_t i = 0; i < p.m; ++i) {
      double* const c = p.c + i * p.c_row_stride;
      scale_add(row, p.a[i * p.a_row_stride + j], c, c, p.w_columns);
    }
  });
}

void widen_rows(const Matrix& source, int64_t rows, int64_t columns, double* out,
                int64_t out_row_stride) {
  for (int64_t i = 0; i < rows; ++i) load_into(source.row(i), columns, out + i * out_row_stride);
}

void transpose(const Matrix& source, int64_t rows, int64_t columns, double* out,
               int64_t out_row_stride) {
  const int64_t out_rows = columns;
  const int64_t out_columns = rows;
  widen_rows(source.transposed(), out_rows, out_columns, out, out_row_stride);
}

}  // namespace

const Primitives<double>& f64_primitives() {
  static constexpr Primitives<double> table = {
      .formula = fastest_formula<double>,
      .sum = sum,
      .dot = dot,
      .max = largest_of,
      .shift_scale = shift_scale,
      .scale_add = scale_add,
      .exp_sum = exp_sum,
      .softmax_gradient = softmax_gradient,
      .exponentiate_padded = exponentiate_padded,
      .normalise = normalise,
      .adamw = adamw,
      .dropout_factors = dropout_factors,
      .multiply = multiply,
      .dot_rows = dot_rows,
      .add_weighted_rows = add_weighted_rows,
      .widen_rows = widen_rows,
      .transpose = transpose,
  };
  return table;
}

}  // namespace weft::cpu
