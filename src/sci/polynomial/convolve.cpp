#include <algorithm>

#include "sci/polynomial/vectors.h"
#include "weft/ops/complex.h"
#include "weft/ops/rearrange.h"
#include "weft/ops/reduce.h"
#include "weft/sci/fft.h"
#include "weft/sci/polynomial.h"

namespace weft {
namespace {

// Entries `first` to `first + count` of the full convolution.
struct ConvolutionSpan {
  int64_t first, count;
};

// A few taps at a time, so that the products never take much memory.
Tensor convolve_directly(const Tensor& signal, const Tensor& taps, ConvolutionSpan span) {
  constexpr int64_t most_products = int64_t{1} << 22;
  const int64_t length = taps.numel(), step = std::max<int64_t>(most_products / span.count, 1);
  const Tensor padded = pad(signal, {{length - 1, length - 1}}), reversed = flip(taps, {0});
  Tensor total;
  for (int64_t tap = 0; tap < length; tap += step) {
    const int64_t width = std::min(step, length - tap), start = span.first + tap;
    const Tensor windows =
        unfold(slice(padded, 0, start, start + span.count + width - 1), 0, width);
    const Tensor part = sum(windows * slice(reversed, 0, tap, tap + width), 1);
    total = total.defined() ? total + part : part;
  }
  return total;
}

Tensor convolve_by_transform(const Tensor& signal, const Tensor& taps, ConvolutionSpan span) {
  const fft::Options padded{.n = fft::next_fast_len(signal.numel() + taps.numel() - 1, true)};
  const Tensor whole =
      is_complex(signal.dtype())
          ? fft::ifft(fft::fft(signal, padded) * fft::fft(taps, padded))
          : fft::irfft(fft::rfft(signal, padded) * fft::rfft(taps, padded), padded);
  return slice(whole, 0, span.first, span.first + span.count);
}

// The transform is inexact, and would spread one NaN over the whole result.
bool suits_transform(const Tensor& signal, const Tensor& taps, ConvolutionSpan span) {
  constexpr int64_t most_direct_taps = 64, most_direct_products = int64_t{1} << 20;
  if (!polynomial::is_inexact(signal.dtype()) ||
      std::min(taps.numel(), span.count) <= most_direct_taps ||
      taps.numel() <= most_direct_products / span.count) {
    return false;
  }
  return isfinite(sum(abs(detach(signal))) * sum(abs(detach(taps)))).item<int32_t>() != 0;
}

// `lean_late` says which way the middle of an even number of taps is rounded.
Tensor convolve_vectors(std::string_view op, Tensor signal, Tensor taps, ConvolveMode mode,
                        bool lean_late) {
  ops::check_device(op, signal, taps);
  if (signal.numel() < taps.numel()) std::swap(signal, taps);
  const int64_t n = signal.numel(), k = taps.numel();
  if (k == 0) fail<ShapeError>(op, "neither vector may be empty");
  ConvolutionSpan span{0, n + k - 1};
  if (mode == ConvolveMode::same) span = {lean_late ? k / 2 : (k - 1) / 2, n};
  if (mode == ConvolveMode::valid) span = {k - 1, n - k + 1};
  const DType dtype = promote(signal.dtype(), taps.dtype());
  signal = cast(signal, compute_dtype(dtype));
  taps = cast(taps, compute_dtype(dtype));
  const auto method =
      suits_transform(signal, taps, span) ? convolve_by_transform : convolve_directly;
  return cast(method(signal, taps, span), dtype);
}

}  // namespace

Tensor convolve(const Tensor& a, const Tensor& v, ConvolveMode mode) {
  constexpr std::string_view op = "convolve";
  return convolve_vectors(op, polynomial::as_vector(op, a), polynomial::as_vector(op, v), mode,
                          false);
}

Tensor correlate(const Tensor& a, const Tensor& v, ConvolveMode mode) {
  constexpr std::string_view op = "correlate";
  return convolve_vectors(op, polynomial::as_vector(op, a),
                          flip(conj(polynomial::as_vector(op, v)), {0}), mode,
                          a.numel() < v.numel());
}

}  // namespace weft
