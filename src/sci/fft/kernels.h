// The steps that a transform is made of. Signals are (outer, points, inner), with any strides.
#pragma once

#include "sci/kernel.h"
#include "weft/tensor.h"

namespace weft::fft {

/// How a signal's memory relates to the complex points that are transformed.
enum class Form {
  complex,
  real,      ///< the real parts alone
  mirrored,  ///< read only: the first half of a Hermitian signal
  /// The n / 2 + 1 terms of a real signal's spectrum, where the n / 2 points are the spectrum of
  /// its pairs of samples. Only in a transform of one pass.
  twisted,
};

/// What a transform does with each point as it reads it, in this order.
struct Source {
  Tensor signal;
  Form form = Form::complex;
  int64_t period = 0;  ///< of a mirrored signal
  bool conjugate = false;
  Tensor factors;  ///< optional; past their end, points are zero
};

/// What a transform does with each point as it writes it, in this order. Points past the signal's
/// end are dropped.
struct Sink {
  Tensor signal;
  Form form = Form::complex;
  Tensor factors;  ///< optional; they multiply the point's conjugate
  bool conjugate = false;
  double scale = 1;
};

/// One pass of Stockham's forward transform of `total` points, after passes whose lengths multiply
/// to `done`. With count = total / length, line j < count reads the points j + r count, turns each
/// by r (j % done) / (done length) of a circle, transforms them, and writes term r to
/// (j - j % done) length + j % done + r done.
struct StockhamPass {
  Source source;
  Sink sink;
  int64_t total, length, done;

  void on_cpu() const;
  void on_gpu(gpu::Context& context) const;
};

/// Goes between the two spectra of Form::twisted, for rows. The longer one has the real signal's.
/// On the way to it the result is doubled.
struct Twist {
  Tensor x, out;
  bool conjugate_input = false, conjugate_output = false;
  double scale = 1;

  void on_cpu() const;
  void on_gpu(gpu::Context& context) const;
};

/// Bluestein's sequences: chirp[k] = exp(-πi k² / n) for k < n, and in the longer `filter` its
/// conjugate at k and -k, with zeros between.
struct Chirp {
  Tensor chirp, filter;

  void on_cpu() const;
  void on_gpu(gpu::Context& context) const;
};

/// The most bytes that one kernel can reach of a tensor.
struct BindingLimit {
  int64_t* bytes;

  void on_cpu() const { *bytes = INT64_MAX; }
  void on_gpu(gpu::Context& context) const;
};

}  // namespace weft::fft
