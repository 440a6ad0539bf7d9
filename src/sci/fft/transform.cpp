// Picks the kernels of a transform along one axis, for either kind of device.
#include "sci/fft/transform.h"

#include <algorithm>
#include <numeric>

#include "core/view.h"
#include "sci/fft/kernels.h"
#include "sci/fft/plan.h"
#include "weft/sci/fft.h"

namespace weft::fft {
namespace {

const Tuning& tuning_for(const Tensor& x) { return x.device().is_cpu() ? cpu_tuning : gpu_tuning; }

/// Room for x's lines with another number of complex points.
Tensor complex_lines(const Tensor& x, int64_t points) {
  return Tensor::empty({x.size(0), points, x.size(2)}, complex_dtype(x.dtype()), x.device());
}

bool needs_bluestein(const Tensor& x, int64_t n) {
  return n > 1 && prime_factors(n).back() > tuning_for(x).largest_prime;
}

/// The length of the passes' own transform.
int64_t padded_length(const Tensor& x, int64_t n) {
  return needs_bluestein(x, n) ? 16 * next_fast_len((2 * n + 14) / 16, true) : n;
}

std::vector<int64_t> pass_lengths(const Tensor& x, int64_t n) {
  const Tuning& tuning = tuning_for(x);
  // The CPU's vectors run across lines, and a second pass makes more of them.
  const bool starved = x.device().is_cpu() && n >= 256 && x.size(0) * x.size(2) < 4;
  if (!starved && x.size(2) == 1 && n <= tuning.longest_row) return {n};
  return balanced_factors(n, tuning.longest_column, starved ? 2 : 1);
}

void run_passes(Source source, const Sink& sink, int64_t n) {
  int64_t done = 1;
  for (const int64_t length : pass_lengths(sink.signal, n)) {
    const Sink next = done * length == n ? sink : Sink{complex_lines(sink.signal, n)};
    sci::run_kernel(sink.signal.device(), StockhamPass{source, next, n, length, done});
    source = {next.signal};
    done *= length;
  }
}

/// Transforms pieces of one batch, which share Bluestein's sequences.
class LineTransformer {
 public:
  explicit LineTransformer(const AxisTransform& transform) : transform_(transform) {}

  void run(const Tensor& x, const Tensor& out) {
    const auto [domain, axis, n, inverse, scale] = transform_;
    if (domain != Domain::complex && n % 2 == 0 && x.size(2) == 1) {
      return domain == Domain::real ? from_pairs(x, out) : to_pairs(x, out);
    }
    const Form form = domain == Domain::hermitian ? Form::mirrored
                      : is_complex(x.dtype())     ? Form::complex
                                                  : Form::real;
    any_length({.signal = x, .form = form, .period = n, .conjugate = inverse},
               {.signal = out,
                .form = domain == Domain::hermitian ? Form::real : Form::complex,
                .conjugate = inverse,
                .scale = scale},
               n);
  }

 private:
  /// Real rows as complex ones of half the length. A view, for a fresh tensor.
  static Tensor as_pairs(const Tensor& rows) {
    return view::as_complex(view::reshape(rows, {rows.size(0), rows.size(1) / 2, 1, 2}));
  }

  static bool takes_one_pass(const Tensor& x, int64_t n) {
    return !needs_bluestein(x, n) && pass_lengths(x, n).size() == 1;
  }

  void from_pairs(const Tensor& x, const Tensor& out) {
    const int64_t half = transform_.n / 2;
    const double scale = transform_.scale / 2;
    if (takes_one_pass(x, half)) {
      return run_passes(
          {as_pairs(x)},
          {.signal = out, .form = Form::twisted, .conjugate = transform_.inverse, .scale = scale},
          half);
    }
    const Tensor spectrum = complex_lines(x, half);
    any_length({as_pairs(x)}, {spectrum}, half);
    sci::run_kernel(x.device(), Twist{spectrum, out, false, transform_.inverse, scale});
  }

  void to_pairs(const Tensor& x, const Tensor& out) {
    const int64_t half = transform_.n / 2;
    const Sink sink = {.signal = as_pairs(out), .conjugate = true, .scale = transform_.scale};
    if (takes_one_pass(x, half)) {
      return run_passes({.signal = x, .form = Form::twisted, .conjugate = transform_.inverse}, sink,
                        half);
    }
    const Tensor spectrum = complex_lines(x, half);
    sci::run_kernel(x.device(), Twist{x, spectrum, transform_.inverse});
    any_length({spectrum}, sink, half);
  }

  /// Bluestein's algorithm is a convolution with a chirp, through two transforms of a fast length.
  void any_length(Source source, Sink sink, int64_t n) {
    const int64_t padded = padded_length(sink.signal, n);
    if (padded == n) return run_passes(source, sink, n);
    if (!chirp_.defined()) make_sequences(sink.signal, n, padded);
    const Tensor product = complex_lines(sink.signal, padded);
    source.factors = sink.factors = chirp_;
    run_passes(source, {.signal = product, .factors = response_}, padded);
    run_passes({product}, sink, padded);
  }

  void make_sequences(const Tensor& like, int64_t n, int64_t padded) {
    const auto vector = [&](int64_t size) {
      return Tensor::empty({size}, complex_dtype(like.dtype()), like.device());
    };
    const Tensor filter = vector(padded);
    chirp_ = vector(n);
    response_ = vector(padded);
    sci::run_kernel(like.device(), Chirp{chirp_, filter});
    run_passes({view::reshape(filter, {1, padded, 1})},
               {.signal = view::reshape(response_, {1, padded, 1}),
                .conjugate = true,
                .scale = 1 / static_cast<double>(padded)},
               padded);
  }

  AxisTransform transform_;
  Tensor chirp_, response_;
};

/// Cuts the batch so that temporaries stay small and every operand fits a binding.
void transform_lines(const Tensor& x, const Tensor& out, const AxisTransform& transform) {
  int64_t binding = 0;
  sci::run_kernel(x.device(), BindingLimit{&binding});
  binding -= 512;  // a binding starts at a round address
  const int64_t outer = x.size(0);
  const int64_t inner = x.size(2);
  const auto slab_bytes = static_cast<int64_t>(
      byte_size(complex_dtype(x.dtype()), inner * (padded_length(x, transform.n) + 1)));

  if (inner > 1 && slab_bytes > binding) {
    // Columns span the whole slab however they are cut, so they become rows.
    const Tensor rows = Tensor::empty({outer, inner, out.size(1)}, out.dtype(), out.device());
    transform_lines(
        view::reshape(view::contiguous(view::transpose(x)), {outer * inner, x.size(1), 1}),
        view::reshape(rows, {outer * inner, out.size(1), 1}), transform);
    return view::copy(view::transpose(rows), out);
  }

  if (slab_bytes > binding) {
    for (int64_t line = 0; line < outer; ++line) {
      const auto line_of = [&](const Tensor& all) {
        return view::select(view::select(all, 0, line), 1, 0);
      };
      view::copy(transform_oversize_line(line_of(x), transform), line_of(out));
    }
    return;
  }

  const int64_t step =
      std::max<int64_t>(1, std::min(binding, tuning_for(x).piece_bytes) / slab_bytes);
  LineTransformer transformer(transform);
  for (int64_t start = 0; start < outer; start += step) {
    const int64_t count = std::min(step, outer - start);
    const Tensor piece = view::narrow(x, 0, start, count);
    const bool fits = static_cast<int64_t>(byte_size(x.dtype(), view::extent(piece))) <= binding;
    transformer.run(fits ? piece : view::contiguous(piece), view::narrow(out, 0, start, count));
  }
}

/// x's axes from the widest in memory to the narrowest. Broadcast axes count as widest.
Shape axes_by_stride(const Tensor& x) {
  std::vector<int64_t> axes(x.rank());
  std::iota(axes.begin(), axes.end(), 0);
  if (x.is_contiguous()) return Shape(axes);
  const auto width = [&](int64_t axis) {
    return static_cast<uint64_t>(x.stride(static_cast<int>(axis)) - 1);
  };
  std::ranges::stable_sort(axes, [&](int64_t a, int64_t b) { return width(a) > width(b); });
  return Shape(axes);
}

}  // namespace

Tensor transform_axis(const Tensor& x, const AxisTransform& transform) {
  const Shape order = axes_by_stride(x);
  Shape back = order;
  for (int axis = 0; axis < x.rank(); ++axis) back[static_cast<int>(order[axis])] = axis;
  const auto along = static_cast<int>(back[transform.axis]);
  const Tensor ordered = view::permute(x, order);

  Shape shape = ordered.shape();
  shape[along] = transform.domain == Domain::real ? transform.n / 2 + 1 : transform.n;
  const DType dtype =
      transform.domain == Domain::hermitian ? real_dtype(x.dtype()) : complex_dtype(x.dtype());
  const Tensor out = Tensor::empty(shape, dtype, x.device());
  if (out.numel() > 0) {
    const int64_t inner = out.stride(along);
    const int64_t outer = out.numel() / inner / shape[along];
    transform_lines(view::reshape(ordered, {outer, ordered.size(along), inner}),
                    view::reshape(out, {outer, shape[along], inner}), transform);
  }
  return view::permute(out, back);
}

}  // namespace weft::fft
