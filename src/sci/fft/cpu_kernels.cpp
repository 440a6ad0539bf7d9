// The CPU's kernels. A pass copies lines into a tile, transforms that, and copies them out.
#include <array>
#include <bit>

#include "backend/cpu/memory.h"
#include "backend/cpu/thread_pool.h"
#include "sci/fft/kernels.h"
#include "sci/fft/tile.h"

namespace weft::fft {
namespace {

template <class T>
Point<T> part_scales(double scale, bool conjugate) {
  return Point<double>{scale, conjugate ? -scale : scale}.as<T>();
}

template <class T>
class TileRunner {
 public:
  TileRunner(const StockhamPass& pass, const Stages<T>& stages, const Roots* turns)
      : pass_(pass),
        stages_(stages),
        turns_(turns),
        shift_(static_cast<int>(std::bit_width(static_cast<uint64_t>(pass.length))) / 2),
        points_((pass.length + 1) * width),
        fine_(width << shift_),
        coarse_(((pass.length >> shift_) + 1) * width) {}

  void run(int64_t first_line, int64_t count) {
    locate(first_line, count);
    if (count < width) std::fill_n(points_.data(), (pass_.length + 1) * width, Point<T>{});
    gather();
    if (turns_ != nullptr) tabulate_turns();
    transform_tile({&stages_, points_.data(), turns_ != nullptr ? fine_.data() : nullptr,
                    coarse_.data(), shift_, pass_.source.form == Form::twisted,
                    pass_.sink.form == Form::twisted});
    scatter();
  }

 private:
  static constexpr int64_t width = tile_lines<T>;
  // Neighbouring rows may all map to one set of the cache, so a few points of each go at a time.
  static constexpr int64_t burst = 64 / sizeof(Point<T>);

  /// Where a line's signal starts in memory, and which of its points comes first.
  struct Start {
    int64_t offset, point;
  };
  using Starts = std::array<Start, width>;

  void locate(int64_t first_line, int64_t count) {
    const Tensor& x = pass_.source.signal;
    const Tensor& out = pass_.sink.signal;
    const int64_t inner = x.size(2);
    const int64_t per_signal = pass_.total / pass_.length;
    const Shape &from = x.strides(), &to = out.strides();
    int64_t i = first_line % inner;
    int64_t j = first_line / inner % per_signal;
    int64_t outer = first_line / inner / per_signal;
    int64_t k = j % pass_.done;
    count_ = count;
    for (int64_t line = 0; line < width; ++line) {
      sources_[line] = {outer * from[0] + i * from[2], j};
      sinks_[line] = {outer * to[0] + i * to[2], (j - k) * pass_.length + k};
      phases_[line] = k;
      if (++i < inner) continue;
      i = 0;
      if (++k == pass_.done) k = 0;
      if (++j < per_signal) continue;
      j = 0;
      ++outer;
    }
  }

  void tabulate_turns() {
    const int64_t step = int64_t{1} << shift_;
    for (int64_t line = 0; line < width; ++line) {
      for (int64_t r = 0; r < step; ++r) {
        fine_[r * width + line] = (*turns_)[r * phases_[line]].template as<T>();
      }
      for (int64_t r = 0; r * step < pass_.length; ++r) {
        coarse_[r * width + line] = (*turns_)[r * step * phases_[line]].template as<T>();
      }
    }
  }

  /// Calls move(line, r, offset, point) for `points` points of each line, `step` apart.
  template <class Move>
  void for_points(const Starts& starts, int64_t points, int64_t step, Move move) const {
    for (int64_t first = 0; first < points; first += burst) {
      const int64_t end = std::min(points, first + burst);
      for (int64_t line = 0; line < count_; ++line) {
        const auto [offset, point] = starts[line];
        for (int64_t r = first; r < end; ++r) move(line, r, offset, point + r * step);
      }
    }
  }

  /// Whether the lines are side by side in memory, so that a point of each makes one run.
  bool are_adjacent(const Starts& starts, int64_t stride) const {
    const auto address = [&](int64_t line) {
      return starts[line].offset + starts[line].point * stride;
    };
    for (int64_t line = 1; line < width; ++line) {
      if (address(line) != address(0) + line) return false;
    }
    return count_ == width;
  }

  static void copy_run(const Point<T>* from, Point<T>* to, Point<T> scales) {
    std::array<Point<T>, width> run;
    for (int64_t line = 0; line < width; ++line) run[line] = from[line].scaled(scales);
    std::copy(run.begin(), run.end(), to);
  }

  void gather() const {
    const Source& source = pass_.source;
    const auto* const x = host_pointer<const Point<T>>(source.signal);
    const int64_t stride = source.signal.stride(1);
    const int64_t step = pass_.total / pass_.length;
    const int64_t points = pass_.length + (source.form == Form::twisted);
    const Point<T> signs = part_scales<T>(1, source.conjugate);
    Point<T>* const tile = points_.data();
    const bool has_factors = source.factors.defined();

    if (!has_factors && (source.form == Form::complex || source.form == Form::twisted)) {
      if (!are_adjacent(sources_, stride)) {
        return for_points(sources_, points, step, [=](auto line, auto r, auto offset, auto point) {
          tile[r * width + line] = x[offset + point * stride].scaled(signs);
        });
      }
      const Point<T>* const first = x + sources_[0].offset + sources_[0].point * stride;
      for (int64_t r = 0; r < points; ++r) {
        copy_run(first + r * step * stride, tile + r * width, signs);
      }
      return;
    }

    const auto* const reals = host_pointer<const T>(source.signal);
    const auto* const factors = has_factors ? host_pointer<Point<T>>(source.factors) : nullptr;
    const int64_t present = has_factors ? source.factors.size(0) : pass_.total;
    const auto read = [=, form = source.form, period = source.period](auto offset, auto point) {
      if (form == Form::real) return Point<T>{reals[offset + point * stride], 0};
      if (form == Form::complex || 2 * point <= period) return x[offset + point * stride];
      return x[offset + (period - point) * stride].conjugate();
    };
    for_points(sources_, points, step, [=](auto line, auto r, auto offset, auto point) {
      Point<T> z = {};
      if (point < present) {
        z = read(offset, point).scaled(signs);
        if (has_factors) z = z * factors[point];
      }
      tile[r * width + line] = z;
    });
  }

  void scatter() const {
    const Sink& sink = pass_.sink;
    auto* const out = host_pointer<Point<T>>(sink.signal);
    const int64_t stride = sink.signal.stride(1);
    const int64_t kept = sink.signal.size(1);
    const int64_t points = pass_.length + (sink.form == Form::twisted);
    const Point<T> scales = part_scales<T>(sink.scale, sink.conjugate);
    const Point<T>* const tile = points_.data();
    const int32_t* const places = stages_.places.data();
    const bool has_factors = sink.factors.defined();

    if (!has_factors && sink.form != Form::real && kept >= pass_.total) {
      if (!are_adjacent(sinks_, stride)) {
        return for_points(
            sinks_, points, pass_.done, [=](auto line, auto r, auto offset, auto point) {
              out[offset + point * stride] = tile[places[r] * width + line].scaled(scales);
            });
      }
      Point<T>* const first = out + sinks_[0].offset + sinks_[0].point * stride;
      for (int64_t r = 0; r < points; ++r) {
        copy_run(tile + places[r] * width, first + r * pass_.done * stride, scales);
      }
      return;
    }

    auto* const reals = sink.form == Form::real ? host_pointer<T>(sink.signal) : nullptr;
    const auto* const factors = has_factors ? host_pointer<Point<T>>(sink.factors) : nullptr;
    for_points(sinks_, points, pass_.done, [=](auto line, auto r, auto offset, auto point) {
      if (point >= kept) return;
      Point<T> z = tile[places[r] * width + line];
      if (has_factors) z = z.conjugate() * factors[point];
      if (reals != nullptr) {
        reals[offset + point * stride] = z.re * scales.re;
      } else {
        out[offset + point * stride] = z.scaled(scales);
      }
    });
  }

  const StockhamPass& pass_;
  const Stages<T>& stages_;
  const Roots* turns_;
  int shift_;
  cpu::Scratch<Point<T>> points_, fine_, coarse_;
  int64_t count_ = 0;
  Starts sources_{}, sinks_{};
  std::array<int64_t, width> phases_{};
};

template <class T>
void run_cpu_pass(const StockhamPass& pass) {
  constexpr int64_t width = tile_lines<T>;
  const Tensor& x = pass.source.signal;
  const int64_t lines = x.size(0) * x.size(2) * (pass.total / pass.length);
  const auto stages = cached_table<Stages<T>>(pass.length);
  const auto turns = pass.done > 1 ? cached_table<Roots>(pass.done * pass.length) : nullptr;
  cpu::parallel_ranges(ceil_div(lines, width), 8 * width * pass.length,
                       [&](int64_t begin, int64_t end) {
                         TileRunner<T> runner(pass, *stages, turns.get());
                         for (int64_t line = begin * width; line < end * width; line += width) {
                           runner.run(line, std::min(width, lines - line));
                         }
                       });
}

template <class T>
void run_cpu_twist(const Twist& twist) {
  const int64_t half = std::min(twist.x.size(1), twist.out.size(1));
  const bool lengthens = twist.out.size(1) > half;
  const auto roots = cached_table<Roots>(2 * half);
  const Point<T> signs = part_scales<T>(1, twist.conjugate_input);
  const Point<T> scales = part_scales<T>(twist.scale, twist.conjugate_output);
  const int64_t stride = twist.x.stride(1);
  const int64_t pairs = half / 2 + 1;
  const int64_t chunks = ceil_div(pairs, cpu::chunk_size);
  const auto run_chunk = [&](int64_t row, int64_t first) {
    const Point<T>* const x = host_pointer<Point<T>>(twist.x) + row * twist.x.stride(0);
    Point<T>* const out = host_pointer<Point<T>>(twist.out) + row * twist.out.stride(0);
    for (int64_t k = first; k < std::min(pairs, first + cpu::chunk_size); ++k) {
      Point<T> a = x[k * stride].scaled(signs);
      Point<T> b = x[(k == 0 && lengthens ? 0 : half - k) * stride].scaled(signs).conjugate();
      if (k == 0 && !lengthens) a.im = b.im = 0;
      const Point<T> even = {a.re + b.re, a.im + b.im};
      const Point<T> odd = Point<T>{a.re - b.re, a.im - b.im} * (*roots)[k].template as<T>();
      out[k] = Point<T>{even.re + odd.im, even.im - odd.re}.scaled(scales);
      if (k == 0 && !lengthens) continue;
      out[half - k] = Point<T>{even.re - odd.im, -even.im - odd.re}.scaled(scales);
    }
  };
  cpu::parallel_ranges(twist.x.size(0) * chunks, 4 * pairs / chunks,
                       [&](int64_t begin, int64_t end) {
                         for (int64_t i = begin; i < end; ++i)
                           run_chunk(i / chunks, i % chunks * cpu::chunk_size);
                       });
}

template <class T>
void run_cpu_chirp(const Chirp& sequences) {
  const int64_t n = sequences.chirp.size(0);
  const int64_t padded = sequences.filter.size(0);
  auto* const chirp = host_pointer<Point<T>>(sequences.chirp);
  auto* const filter = host_pointer<Point<T>>(sequences.filter);
  const auto roots = cached_table<Roots>(2 * n);
  std::fill(filter + n, filter + padded, Point<T>{});
  cpu::parallel_chunks(n, [&](int64_t start, int64_t count) {
    int64_t square = start * start % (2 * n);
    for (int64_t k = start; k < start + count; ++k) {
      chirp[k] = (*roots)[square].template as<T>();
      filter[k] = filter[k == 0 ? 0 : padded - k] = chirp[k].conjugate();
      square += 2 * k + 1;
      if (square >= 2 * n) square -= 2 * n;
    }
  });
}

bool has_doubles(const Tensor& x) { return real_dtype(x.dtype()) == DType::f64; }

}  // namespace

void StockhamPass::on_cpu() const {
  (has_doubles(sink.signal) ? run_cpu_pass<double> : run_cpu_pass<float>)(*this);
}

void Twist::on_cpu() const {
  (has_doubles(out) ? run_cpu_twist<double> : run_cpu_twist<float>)(*this);
}

void Chirp::on_cpu() const {
  (has_doubles(chirp) ? run_cpu_chirp<double> : run_cpu_chirp<float>)(*this);
}

}  // namespace weft::fft
