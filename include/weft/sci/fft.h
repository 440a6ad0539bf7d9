// Discrete Fourier transforms of any length, with SciPy's conventions. f64 and c128 compute in
// double precision, and every other dtype in single.
#pragma once

#include <cstdint>
#include <optional>

#include "weft/tensor.h"

namespace weft::fft {

/// Which direction divides by the length. With `ortho` both divide by its square root.
enum class Norm { backward, ortho, forward };

struct Options {
  /// The length of the signal. The input is cut or padded with zeros to suit it.
  std::optional<int64_t> n;
  int axis = -1;
  Norm norm = Norm::backward;
};

struct GridOptions {
  /// The signal's length along each of the axes; -1 stands for the default.
  std::optional<Shape> s;
  /// Default: the last two in a 2-D form; else the last s.rank(), or all.
  std::optional<Shape> axes;
  Norm norm = Norm::backward;
};

Tensor fft(const Tensor& x, const Options& options = {});
Tensor ifft(const Tensor& x, const Options& options = {});
/// The first n / 2 + 1 terms of a real signal's transform.
Tensor rfft(const Tensor& x, const Options& options = {});
/// The inverse of rfft. From m terms, n is 2 (m - 1) by default.
Tensor irfft(const Tensor& x, const Options& options = {});
/// The real transform of a Hermitian signal, from its first half. n is as for irfft.
Tensor hfft(const Tensor& x, const Options& options = {});
Tensor ihfft(const Tensor& x, const Options& options = {});

// Along several axes. The last of them is the one that a real or Hermitian form halves.
Tensor fftn(const Tensor& x, const GridOptions& options = {});
Tensor ifftn(const Tensor& x, const GridOptions& options = {});
Tensor rfftn(const Tensor& x, const GridOptions& options = {});
Tensor irfftn(const Tensor& x, const GridOptions& options = {});
Tensor hfftn(const Tensor& x, const GridOptions& options = {});
Tensor ihfftn(const Tensor& x, const GridOptions& options = {});

Tensor fft2(const Tensor& x, const GridOptions& options = {});
Tensor ifft2(const Tensor& x, const GridOptions& options = {});
Tensor rfft2(const Tensor& x, const GridOptions& options = {});
Tensor irfft2(const Tensor& x, const GridOptions& options = {});
Tensor hfft2(const Tensor& x, const GridOptions& options = {});
Tensor ihfft2(const Tensor& x, const GridOptions& options = {});

/// Moves the zero frequency to the middle of these axes, or of all.
Tensor fftshift(const Tensor& x, const std::optional<Shape>& axes = {});
Tensor ifftshift(const Tensor& x, const std::optional<Shape>& axes = {});

/// The frequency of each term of a transform of n samples that are `spacing` apart.
Tensor fftfreq(int64_t n, double spacing = 1, DType dtype = DType::f32,
               const Device& device = Device::cpu());
Tensor rfftfreq(int64_t n, double spacing = 1, DType dtype = DType::f32,
                const Device& device = Device::cpu());

/// The least length from `target` on that has no prime factor above 11, or above 5 if `real`.
int64_t next_fast_len(int64_t target, bool real = false);

}  // namespace weft::fft
