// Reductions. Short blocks are summed in the compute type and their totals in f64, so the error
// does not grow with the length.
#include <cmath>

#include "backend/cpu/convert.h"
#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/fold_loops.h"
#include "backend/cpu/memory.h"
#include "backend/cpu/thread_pool.h"
#include "core/view.h"

namespace weft::cpu {
namespace {

Folding fold_of(Reduction reduction) {
  if (reduction == Reduction::max || reduction == Reduction::argmax) return Folding::max;
  if (reduction == Reduction::min || reduction == Reduction::argmin) return Folding::min;
  return reduction == Reduction::product ? Folding::product : Folding::sum;
}

template <class T>
class Reducer {
 public:
  /// `centre`, if given, has an element for each result, which sums take from x first.
  Reducer(const ReduceArgs& args, Tensor centre)
      : args_(args),
        centre_(std::move(centre)),
        fold_(fold_of(args.reduction)),
        loops_(fold_loops<T>(fold_)),
        squares_(args.reduction == Reduction::sum_of_squares),
        indexes_(args.reduction == Reduction::argmax || args.reduction == Reduction::argmin) {}

  // A task reduces one segment of the axis, for one group of neighbouring results.
  void run() const {
    const Tensor x = args_.x.size(2) == 1 ? view::transpose(args_.x, 0, 2) : args_.x;
    const Line centres = line_of(centre_);
    const Line out = line_of(args_.out);
    const Matrix first = matrix_of(x);
    const int64_t outer_stride = x.stride(0);
    const int64_t n = x.size(1);
    const int64_t inner = x.size(2);
    const bool by_columns = inner >= 8 && (x.stride(2) < x.stride(1) || n <= 8);
    const int64_t length = std::min<int64_t>(n, by_columns ? 512 : 32 * chunk_size);
    const int64_t most_width =
        by_columns ? chunk_size : std::min(chunk_size, 32 * chunk_size / length);
    const int64_t width = std::min(inner, most_width);
    const int64_t groups = ceil_div(inner, width);
    const int64_t segments = ceil_div(n, length);
    const int64_t results = args_.out.numel();
    const Scratch<Wide> values(segments > 1 ? segments * results : 1);
    const Scratch<int64_t> indices(segments > 1 && indexes_ ? segments * results : 1);

    parallel_ranges(x.size(0) * groups * segments, length * width, [&](int64_t begin, int64_t end) {
      const Scratch<Workspace> memory(1);
      Workspace& work = memory[0];
      for (int64_t task = begin; task < end; ++task) {
        const int64_t column = task % groups * width;
        const int64_t segment = task / groups % segments;
        const int64_t outer = task / groups / segments;
        const int64_t result = outer * inner + column;
        const Part part = {first.shifted(outer * outer_stride).from(0, column), segment * length,
                           std::min(n, (segment + 1) * length), std::min(width, inner - column)};
        if (centres) {
          load_into(centres.from(result), part.width, work.centres);
        } else if (squares_) {
          std::fill_n(work.centres, part.width, T{0});
        }
        by_columns ? reduce_columns(part, work) : reduce_lines(part, work);
        if (segments == 1) {
          deliver(work, part.width, out.from(result));
          continue;
        }
        const int64_t at = segment * results + result;
        std::copy_n(work.values, part.width, &values[at]);
        if (indexes_) std::copy_n(work.indices, part.width, &indices[at]);
      }
    });
    if (segments > 1) join_segments(values.data(), indices.data(), segments, results);
  }

 private:
  static constexpr bool is_real = std::is_floating_point_v<T>;
  static constexpr int64_t span = 4 * chunk_size;
  using Wide = std::conditional_t<is_real, double, T>;

  struct Workspace {
    T loaded[span];
    T running[chunk_size];
    T centres[chunk_size];
    Wide values[chunk_size];
    int64_t indices[chunk_size];
  };

  /// Rows `begin` to `end` of `width` columns.
  struct Part {
    Matrix x;
    int64_t begin, end, width;
  };

  bool beats(Wide later, Wide best) const {
    return !(fold_ == Folding::max ? later <= best : later >= best) && !std::isnan(best);
  }

  const T* terms(const Line& line, int64_t count, const T* centres, int64_t centre_step,
                 T* buffer) const {
    const bool is_widened = !line.is_array_of<T>() && loops_.widen(line, count, buffer);
    const T* const x = is_widened ? buffer : load(line, count, buffer);
    if (!squares_ && !centre_.defined()) return x;
    loops_.deviations(x, centres, centre_step, squares_, buffer, count);
    return buffer;
  }

  void reduce_lines(const Part& part, Workspace& work) const {
    for (int64_t j = 0; j < part.width; ++j) {
      const Line line = part.x.transposed().row(j);
      if (T best;
          !indexes_ && loops_.extreme(line.from(part.begin), part.end - part.begin, &best)) {
        work.values[j] = best;
        continue;
      }
      const auto span_from = [&](int64_t start) {
        const int64_t count = std::min(span, part.end - start);
        return std::pair(terms(line.from(start), count, &work.centres[j], 0, work.loaded), count);
      };
      Wide total = 0;
      int64_t best_start = part.begin;
      for (int64_t start = part.begin; start < part.end; start += span) {
        const auto [x, count] = span_from(start);
        const Wide next = loops_.line(x, count);
        if (indexes_ && start > part.begin && beats(next, total)) best_start = start;
        total = start == part.begin ? next : fold_pair(fold_, total, next);
      }
      work.values[j] = total;
      if (!indexes_) continue;
      const auto [x, count] = span_from(best_start);
      work.indices[j] = best_start + loops_.find(x, count, static_cast<T>(total));
    }
  }

  void reduce_columns(const Part& part, Workspace& work) const {
    constexpr int64_t block_rows = 64;
    const int64_t width = part.width;
    const auto row = [&](int64_t i) {
      return terms(part.x.row(i), width, work.centres, 1, work.loaded);
    };
    if (indexes_) {
      std::copy_n(row(part.begin), width, work.values);
      std::fill_n(work.indices, width, part.begin);
      for (int64_t i = part.begin + 1; i < part.end; ++i) {
        const T* const x = row(i);
        for (int64_t j = 0; j < width; ++j) keep_best(work, j, x[j], i);
      }
      return;
    }
    for (int64_t top = part.begin; top < part.end; top += block_rows) {
      std::copy_n(row(top), width, work.running);
      for (int64_t i = top + 1; i < std::min(part.end, top + block_rows); ++i) {
        loops_.row(row(i), work.running, width);
      }
      if (top == part.begin) {
        std::copy_n(work.running, width, work.values);
        continue;
      }
      for (int64_t j = 0; j < width; ++j) {
        work.values[j] = fold_pair<Wide>(fold_, work.values[j], work.running[j]);
      }
    }
  }

  void keep_best(Workspace& work, int64_t j, Wide value, int64_t index) const {
    if (!beats(value, work.values[j])) return;
    work.values[j] = value;
    work.indices[j] = index;
  }

  void deliver(Workspace& work, int64_t count, const Line& out) const {
    if (indexes_) return store(work.indices, count, out);
    if (is_real && fold_ == Folding::sum && args_.scale != 1) {
      for (int64_t j = 0; j < count; ++j) work.values[j] *= args_.scale;
    }
    store(work.values, count, out);
  }

  void join_segments(const Wide* values, const int64_t* indices, int64_t segments,
                     int64_t results) const {
    const Line out = line_of(args_.out);
    const FoldLoops<Wide>& wide_loops = fold_loops<Wide>(fold_);
    parallel_chunks(results, [&](int64_t first, int64_t count) {
      const Scratch<Workspace> memory(1);
      Workspace& work = memory[0];
      std::copy_n(values + first, count, work.values);
      if (indexes_) std::copy_n(indices + first, count, work.indices);
      for (int64_t at = first + results; at < segments * results; at += results) {
        if (!indexes_) wide_loops.row(values + at, work.values, count);
        for (int64_t j = 0; indexes_ && j < count; ++j) {
          keep_best(work, j, values[at + j], indices[at + j]);
        }
      }
      deliver(work, count, out.from(first));
    });
  }

  const ReduceArgs& args_;
  Tensor centre_;
  Folding fold_;
  const FoldLoops<T>& loops_;
  bool squares_, indexes_;
};

void reduce_about(const Tensor& centre, const ReduceArgs& args) {
  const DType from = args.x.dtype();
  const DType to = args.out.dtype();
  DType compute = compute_dtype(from);
  if (to == DType::f64 || (is_floating(to) && !is_floating(from))) compute = DType::f64;
  if (is_integer(to) && !is_floating(from) && byte_size(to) > byte_size(compute)) compute = to;
  visit_compute_type(compute, [&]<class T>(T) { Reducer<T>(args, centre).run(); });
}

/// Squares are summed about a guess at the mean, and then corrected for how far off it was. The
/// mean of a 32nd of the elements is within 6 standard deviations, so little can cancel.
void reduce_spread(const ReduceArgs& args) {
  const int64_t n = args.x.size(1);
  const bool is_narrow = is_floating(args.x.dtype()) && args.x.dtype() != DType::f64;
  const auto total = [&](Reduction reduction, const Tensor& x, double scale, const Tensor& centre) {
    Tensor out = Tensor::empty(args.out.shape(), is_narrow ? DType::f32 : DType::f64);
    reduce_about(centre, {reduction, x, out, scale});
    return out;
  };
  const int64_t sampled = std::max(std::min<int64_t>(n, 256), n / 32);
  const Tensor guess =
      total(Reduction::sum, view::narrow(args.x, 1, 0, sampled), 1.0 / sampled, {});
  const Tensor errors = total(Reduction::sum, args.x, 1.0 / n, guess);
  const Tensor squares = total(Reduction::sum_of_squares, args.x, 1.0 / n, guess);
  parallel_chunks(args.out.numel(), [&](int64_t first, int64_t count) {
    double error[chunk_size];
    double spread[chunk_size];
    load_into(line_of(errors).from(first), count, error);
    load_into(line_of(squares).from(first), count, spread);
    for (int64_t i = 0; i < count; ++i) {
      spread[i] = std::max(spread[i] - error[i] * error[i], 0.0) * n * args.scale;
    }
    store(spread, count, line_of(args.out).from(first));
  });
}

}  // namespace

void CpuBackend::reduce(const ReduceArgs& args) {
  args.reduction == Reduction::spread ? reduce_spread(args) : reduce_about({}, args);
}

}  // namespace weft::cpu
