// What the routines that compute on the host, in double precision, have in common.
#pragma once

#include <complex>
#include <string_view>

#include "core/fail.h"
#include "weft/sci/error.h"
#include "weft/tensor.h"

namespace weft::host {

using Complex = std::complex<double>;

/// Calls `use`, a [&]<class T>(T) { … }, with a zero of double or Complex, whichever holds `dtype`.
template <class Use>
auto with_double(DType dtype, const Use& use) {
  return is_complex(dtype) ? use(Complex()) : use(0.0);
}

inline double conjugate(double x) { return x; }
inline Complex conjugate(Complex z) { return std::conj(z); }

/// f64, or c128 for a complex type.
inline DType double_dtype(DType dtype) { return is_complex(dtype) ? DType::c128 : DType::f64; }
/// The gap above 1 in the precision that results for this dtype are rounded to.
double result_epsilon(DType dtype);

/// Where a routine's results go, and the precision that they are rounded to.
class Home {
 public:
  /// Throws unless `other`, if given, is on the same device.
  Home(std::string_view op, const Tensor& argument, const Tensor& other = {});

  /// The arguments' common dtype: f32, f64, c64 or c128.
  DType dtype() const { return dtype_; }
  const Device& device() const { return device_; }
  /// Brings a real or complex result there. Differentiable; undefined stays so.
  Tensor operator()(const Tensor& result) const;

 private:
  DType dtype_;
  Device device_;
};

/// x on the CPU, as double_dtype(dtype). Differentiable.
Tensor fetch(const Tensor& x, DType dtype);
/// The same, but throws LinAlgError at NaN or infinity.
Tensor fetch_finite(std::string_view op, const Tensor& x, DType dtype);

/// Throws UnsupportedError if a derivative would have to pass through x, which may be undefined.
void refuse_tracked(std::string_view op, const Tensor& x);
/// Throws ShapeError unless x is (…, n, n).
void check_square(std::string_view op, const Tensor& x);

/// The axes of matrices (…, m, n) before the last two, followed by `last`.
Shape batch_shape(const Tensor& matrices, const Shape& last = {});
/// " in batch entry 3", or nothing for a lone matrix.
std::string batch_place(const Tensor& matrices, int64_t entry);

}  // namespace weft::host
