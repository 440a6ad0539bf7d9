// Layer norm and RMS norm, forward and backward.
#include "backend/cpu/norm.h"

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

// As many rows as stay in the first-level cache.
int64_t norm_rows_at_once(int64_t n) {
  return std::clamp<int64_t>(4 * chunk_size / std::max<int64_t>(n, 1), 1, most_norm_rows);
}

// `out` holds T.
template <class T>
void normalise_few(const Matrix& x, int64_t rows, int64_t n, const RowNorm& norm, const T* gain,
                   const T* bias, const Matrix& out, T* scales) {
  const bool is_plain = x.first_row.is_array_of<T>();
  for (int64_t r = 0; !is_plain && r < rows; ++r) load_into(x.row(r), n, out.row(r).as<T>());
  const Matrix& source = is_plain ? x : out;
  primitives<T>().normalise({rows, n, source.first_row.as<T>(), source.row_stride, norm.centred,
                             static_cast<T>(norm.epsilon), gain, bias, out.first_row.as<T>(),
                             out.row_stride, scales});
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
  const FormulaLoop<T> add = math.formula(Formula::add);
  const FormulaLoop<T> multiply = math.formula(Formula::multiply);
  const FormulaLoop<T> multiply_add = math.formula(Formula::multiply_add);

  // Each group of rows has its own sums, whatever thread runs it.
  const int64_t group_rows = std::max<int64_t>(32, ceil_div(rows, 128));
  const int64_t groups = ceil_div(rows, group_rows);
  const Block<T> d_gains(groups, n);
  const Block<T> d_biases(groups, n);
  parallel_for(groups, [&](int64_t group) {
    const int64_t step = norm_rows_at_once(n);
    const Block<T> units(step, n);
    T scales[most_norm_rows];
    const Block<T> work(2, n);
    T* const slope = work.row(0);
    T* const d_gain = d_gains.row(group);
    T* const d_bias = d_biases.row(group);
    std::fill_n(d_gain, n, T{0});
    std::fill_n(d_bias, n, T{0});
    const int64_t begin = group * group_rows;
    const int64_t end = std::min(rows, begin + group_rows);
    for (int64_t r = begin, i = 0; r < end; ++r, i = i + 1 < step ? i + 1 : 0) {
      if (i == 0) {
        normalise_few<T>(x.from(r, 0), std::min(step, end - r), n, args.norm, nullptr, nullptr,
                         units.matrix(), scales);
      }
      const T* const unit = units.row(i);
      const T* d = load(d_out.row(r), n, slope);
      if (args.d_gain.defined()) multiply_add(d, unit, d_gain, d_gain, n);
      if (args.d_bias.defined()) add(d, d_bias, nullptr, d_bias, n);
      if (gain.values() != nullptr) {
        multiply(d, gain.values(), nullptr, slope, n);
        d = slope;
      }
      // d_x = (d - mean(d) - unit * mean(d * unit)) / deviation
      const T mean = args.norm.centred ? math.sum(d, n) / n : 0;
      math.scale_add(unit, -math.dot(d, unit, n) / n, d, slope, n);
      T* const result = staging(d_x.row(r), slope);
      math.shift_scale(slope, -mean, scales[i], addend ? slope : result, n);
      if (addend) add(slope, load(addend.row(r), n, work.row(1)), nullptr, result, n);
      store(result, n, d_x.row(r));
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
  const Parameter<T> gain(norm.gain, n);
  const Parameter<T> bias(norm.bias, n);
  const int64_t step = norm_rows_at_once(n);
  const bool is_plain = out.first_row.is_array_of<T>();
  parallel_ranges(rows, n, [&](int64_t begin, int64_t end) {
    const Block<T> buffer(step, n);
    T scales[most_norm_rows];
    for (int64_t r = begin; r < end; r += step) {
      const int64_t count = std::min(step, end - r);
      normalise_few<T>(x.from(r, 0), count, n, norm, gain.values(), bias.values(),
                       is_plain ? out.from(r, 0) : buffer.matrix(), scales);
      if (!is_plain) buffer.unpack(count, n, out.from(r, 0));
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
  if (args.out.defined()) norm({args.x, args.norm, args.out});
}

}  // namespace weft::cpu
