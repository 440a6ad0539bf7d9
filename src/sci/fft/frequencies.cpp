// Which frequency lies where in a spectrum.
#include "ops/shared.h"
#include "weft/ops/creation.h"
#include "weft/ops/rearrange.h"
#include "weft/sci/fft.h"

namespace weft::fft {
namespace {

Tensor roll_by_halves(std::string_view name, const Tensor& x, const std::optional<Shape>& given,
                      int direction) {
  Shape axes;
  Shape shifts;
  for (int i = 0; i < (given ? given->rank() : x.rank()); ++i) {
    const int axis = ops::checked_axis(name, x.shape(), given ? (*given)[i] : i);
    axes.push_back(axis);
    shifts.push_back(direction * (x.size(axis) / 2));
  }
  return axes.rank() == 0 ? clone(x) : roll(x, shifts, axes);
}

/// The frequencies of `count` terms from `first` on.
Tensor term_frequencies(std::string_view name, int64_t first, int64_t count, int64_t n,
                        double spacing, DType dtype, const Device& device) {
  if (n < 1) fail<ArgumentError>(name, "the number of points must be positive, not {}", n);
  if (spacing == 0) fail<ArgumentError>(name, "the spacing must not be zero");
  if (!is_floating(dtype)) fail<ArgumentError>(name, "the dtype must be floating, not {}", dtype);
  const Tensor terms = arange(static_cast<double>(first), static_cast<double>(first + count), 1,
                              compute_dtype(dtype), device);
  return cast(terms * (1 / (static_cast<double>(n) * spacing)), dtype);
}

}  // namespace

Tensor fftshift(const Tensor& x, const std::optional<Shape>& axes) {
  return roll_by_halves("fftshift", x, axes, 1);
}

Tensor ifftshift(const Tensor& x, const std::optional<Shape>& axes) {
  return roll_by_halves("ifftshift", x, axes, -1);
}

Tensor fftfreq(int64_t n, double spacing, DType dtype, const Device& device) {
  return ifftshift(term_frequencies("fftfreq", -(n / 2), n, n, spacing, dtype, device));
}

Tensor rfftfreq(int64_t n, double spacing, DType dtype, const Device& device) {
  return term_frequencies("rfftfreq", 0, n / 2 + 1, n, spacing, dtype, device);
}

}  // namespace weft::fft
