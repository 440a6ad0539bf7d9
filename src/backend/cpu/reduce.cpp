// Reductions. Short blocks are summed in the compute type and their totals in f64, so the error
// does not grow with the length.
#include <cmath>

#include "backend/cpu/block.h"
#include "backend/cpu/cpu_backend.h"

namespace weft::cpu {
namespace {

template <class T>
class Reducer {
 public:
  explicit Reducer(const ReduceArgs& args)
      : args_(args),
        n_(args.x.size(1)),
        inner_(args.x.size(2)),
        squares_(args.reduction == Reduction::sum_of_squares),
        sums_(squares_ || args.reduction == Reduction::sum),
        largest_(args.reduction == Reduction::max || args.reduction == Reduction::argmax),
        indexes_(args.reduction == Reduction::argmax || args.reduction == Reduction::argmin) {}

  // A task reduces one segment of the axis, for one group of neighbouring results.
  void run() const {
    const Matrix x = matrix_of(args_.x);
    const int64_t outer_stride = args_.x.stride(0);
    const bool by_columns = inner_ >= 8 && x.row_stride != 1;
    const int64_t width = by_columns ? std::min(inner_, chunk_size) : 1;
    const int64_t groups = ceil_div(inner_, width);
    const int64_t length = std::min<int64_t>(n_, by_columns ? 512 : 32 * chunk_size);
    const int64_t segments = ceil_div(n_, length);
    const int64_t results = args_.out.numel();
    const Scratch<Partial> partials(segments * results);

    const int64_t tasks = args_.x.size(0) * groups * segments;
    parallel_ranges(tasks, length * width, [&](int64_t begin, int64_t end) {
      const Scratch<T> buffer(2 * chunk_size);
      for (int64_t task = begin; task < end; ++task) {
        const int64_t segment = task % segments;
        const int64_t column = task / segments % groups * width;
        const int64_t outer = task / segments / groups;
        const Matrix part = x.shifted(outer * outer_stride).from(0, column);
        const Range range{segment * length, std::min(n_, (segment + 1) * length)};
        Partial* const out = &partials[segment * results + outer * inner_ + column];
        if (by_columns) {
          reduce_columns(part, range, std::min(width, inner_ - column), buffer.data(), out);
        } else {
          *out = reduce_line(part.transposed().first_row, range, buffer.data());
        }
      }
    });
    finish(partials.data(), segments, results);
  }

 private:
  static constexpr bool is_real = std::is_floating_point_v<T>;
  using Wide = std::conditional_t<is_real, double, T>;
  using Wrapping = std::conditional_t<is_real, double, uint64_t>;

  struct Partial {
    Wide value = 0;
    int64_t index = -1;  // until it holds an element
  };
  struct Range {
    int64_t begin, end;
  };

  Partial element(T value, int64_t index) const {
    return {squares_ ? static_cast<Wide>(Wrapping(value) * Wrapping(value)) : value, index};
  }

  // `next` comes from later along the axis.
  void merge(Partial& total, const Partial& next) const {
    if (sums_) {
      total.value = static_cast<Wide>(Wrapping(total.value) + Wrapping(next.value));
      return;
    }
    const bool holds = largest_ ? total.value >= next.value : total.value <= next.value;
    if (total.index < 0 || !(holds || std::isnan(total.value))) total = next;
  }

  Partial reduce_array(const T* x, int64_t count, int64_t first) const {
    if constexpr (is_real) {
      const Primitives<T>& math = primitives<T>();
      if (sums_) return {squares_ ? math.dot(x, x, count) : math.sum(x, count), first};
      const T best = largest_ ? math.max(x, count) : math.min(x, count);
      int64_t at = 0;
      while (indexes_ && x[at] != best && !std::isnan(x[at])) ++at;
      return {best, first + at};
    } else {
      Partial total;
      for (int64_t i = 0; i < count; ++i) merge(total, element(x[i], first + i));
      return total;
    }
  }

  Partial reduce_line(const Line& line, Range range, T* buffer) const {
    Partial total;
    for (int64_t start = range.begin; start < range.end; start += chunk_size) {
      const int64_t count = std::min(chunk_size, range.end - start);
      merge(total, reduce_array(load(line.from(start), count, buffer), count, start));
    }
    return total;
  }

  void reduce_columns(const Matrix& x, Range range, int64_t width, T* buffer, Partial* out) const {
    std::fill_n(out, width, Partial{});
    if constexpr (is_real) {
      if (!indexes_) return fold_rows(x, range, width, buffer, out);
    }
    for (int64_t i = range.begin; i < range.end; ++i) {
      const T* const row = load(x.row(i), width, buffer);
      for (int64_t j = 0; j < width; ++j) merge(out[j], element(row[j], i));
    }
  }

  // Combines whole rows with an elementwise formula.
  void fold_rows(const Matrix& x, Range range, int64_t width, T* buffer, Partial* out) const {
    constexpr int64_t block_rows = 64;
    const Primitives<T>& math = primitives<T>();
    const Formula extreme = largest_ ? Formula::maximum : Formula::minimum;
    const FormulaLoop<T> fold =
        math.formula(squares_ ? Formula::multiply_add : (sums_ ? Formula::add : extreme));
    T* const running = buffer + chunk_size;
    for (int64_t top = range.begin; top < range.end; top += block_rows) {
      load_into(x.row(top), width, running);
      if (squares_) math.apply(Formula::square, running, nullptr, running, width);
      for (int64_t i = top + 1; i < std::min(range.end, top + block_rows); ++i) {
        const T* const row = load(x.row(i), width, buffer);
        fold(row, squares_ ? row : running, running, running, width);
      }
      for (int64_t j = 0; j < width; ++j) merge(out[j], {running[j], top});
    }
  }

  void finish(const Partial* partials, int64_t segments, int64_t results) const {
    const Line out = line_of(args_.out);
    parallel_chunks(results, [&](int64_t first, int64_t count) {
      Wide values[chunk_size];
      for (int64_t i = 0; i < count; ++i) {
        Partial total;
        for (int64_t s = 0; s < segments; ++s) merge(total, partials[s * results + first + i]);
        if (is_real && sums_) total.value *= args_.scale;
        values[i] = indexes_ ? static_cast<Wide>(total.index) : total.value;
      }
      store(values, count, out.from(first));
    });
  }

  const ReduceArgs& args_;
  int64_t n_, inner_;
  bool squares_, sums_, largest_, indexes_;
};

}  // namespace

void CpuBackend::reduce(const ReduceArgs& args) {
  const DType from = args.x.dtype();
  const DType to = args.out.dtype();
  if (from == DType::f64 || to == DType::f64) return Reducer<double>(args).run();
  if (is_floating(from) || is_floating(to)) return Reducer<float>(args).run();
  if (from == DType::u64) return Reducer<uint64_t>(args).run();
  Reducer<int64_t>(args).run();
}

}  // namespace weft::cpu
