// Layer norm and RMS norm, forward and backward.
#include "backend/cpu/norm.h"

#include <cmath>

#include "backend/cpu/block.h"
#include "backend/cpu/cpu_backend.h"

namespace weft::cpu {
namespace {

// An optional vector as an array of T, or null.
template <class T>
class Parameter {
 public:
  Parameter(const Tensor& vector, int64_t n)
      : buffer_(n),
        values_(vector.defined() ? load(line_of(vector), n, buffer_.data()) : nullptr) {}
  const T* values() const { return values_; }

 private:
  Scratch<T> buffer_;
  const T* values_;
};

// out = (x - mean) / deviation. Returns 1 / deviation.
template <class T>
T standardise(const Line& row, int64_t n, const RowNorm& norm, T* out) {
  const Primitives<T>& math = primitives<T>();
  const T* x = load(row, n, out);
  if (norm.centred) {
    // Centring first keeps the variance exact where the mean is large.
    math.shift_scale(x, -math.sum(x, n) / n, 1, out, n);
    x = out;
  }
  const T scale = 1 / std::sqrt(math.dot(x, x, n) / n + static_cast<T>(norm.epsilon));
  math.shift_scale(x, 0, scale, out, n);
  return scale;
}

template <class T>
void run_norm_backward(const NormBackwardArgs& args) {
  const Primitives<T>& math = primitives<T>();
  const int64_t rows = args.x.size(0);
  const int64_t n = args.x.size(1);
  const Matrix x = matrix_of(args.x);
  const Matrix d_out = matrix_of(args.d_out);
  const Matrix addend = matrix_of(args.addend);
  const Matrix d_x = matrix_of(args.d_x);
  const Parameter<T> gain(args.norm.gain, n);
  const FormulaLoop<T> multiply_add = math.formula(Formula::multiply_add);

  // Each group of rows has its own sums, whatever thread runs it.
  const int64_t group_rows = std::max<int64_t>(32, ceil_div(rows, 128));
  const int64_t groups = ceil_div(rows, group_rows);
  const Block<T> d_gains(groups, n);
  const Block<T> d_biases(groups, n);
  parallel_for(groups, [&](int64_t group) {
    const Block<T> work(3, n);
    T* const unit = work.row(0);
    T* const slope = work.row(1);
    T* const d_gain = d_gains.row(group);
    T* const d_bias = d_biases.row(group);
    std::fill_n(d_gain, n, T{0});
    std::fill_n(d_bias, n, T{0});
    for (int64_t r = group * group_rows; r < std::min(rows, (group + 1) * group_rows); ++r) {
      const T scale = standardise(x.row(r), n, args.norm, unit);
      const T* d = load(d_out.row(r), n, slope);
      if (args.d_gain.defined()) multiply_add(d, unit, d_gain, d_gain, n);
      if (args.d_bias.defined()) math.apply(Formula::add, d, d_bias, d_bias, n);
      if (gain.values() != nullptr) {
        math.apply(Formula::multiply, d, gain.values(), slope, n);
        d = slope;
      }
      // d_x = (d - mean(d) - unit * mean(d * unit)) / deviation
      const T mean = args.norm.centred ? math.sum(d, n) / n : 0;
      math.scale_add(unit, -math.dot(d, unit, n) / n, d, slope, n);
      math.shift_scale(slope, -mean, scale, slope, n);
      if (addend) math.apply(Formula::add, slope, load(addend.row(r), n, work.row(2)), slope, n);
      store(slope, n, d_x.row(r));
    }
  });

  const auto add_groups = [&](const Block<T>& sums, const Tensor& out) {
    if (!out.defined()) return;
    for (int64_t group = 1; group < groups; ++group) {
      math.apply(Formula::add, sums.row(0), sums.row(group), sums.row(0), n);
    }
    store(sums.row(0), n, line_of(out));
  };
  add_groups(d_gains, args.d_gain);
  add_groups(d_biases, args.d_bias);
}

}  // namespace

template <class T>
void normalise_rows(const Matrix& x, int64_t rows, int64_t n, const RowNorm& norm,
                    const Matrix& out) {
  const Primitives<T>& math = primitives<T>();
  const Parameter<T> gain(norm.gain, n);
  const Parameter<T> bias(norm.bias, n);
  parallel_ranges(rows, n, [&](int64_t begin, int64_t end) {
    const Scratch<T> buffer(n);
    for (int64_t r = begin; r < end; ++r) {
      T* const y = staging(out.row(r), buffer.data());
      standardise(x.row(r), n, norm, y);
      if (gain.values() != nullptr) math.apply(Formula::multiply, y, gain.values(), y, n);
      if (bias.values() != nullptr) math.apply(Formula::add, y, bias.values(), y, n);
      store(y, n, out.row(r));
    }
  });
}

template void normalise_rows<float>(const Matrix&, int64_t, int64_t, const RowNorm&, const Matrix&);
template void normalise_rows<double>(const Matrix&, int64_t, int64_t, const RowNorm&,
                                     const Matrix&);

void CpuBackend::norm(const NormArgs& args) {
  visit_sum_type(args.out, [&]<class T>(T) {
    normalise_rows<T>(matrix_of(args.x), args.x.size(0), args.x.size(1), args.norm,
                      matrix_of(args.out));
  });
}

void CpuBackend::norm_backward(const NormBackwardArgs& args) {
  visit_sum_type(args.d_x, [&]<class T>(T) { run_norm_backward<T>(args); });
}

}  // namespace weft::cpu
