// The public transforms: their arguments and derivatives.
#include "weft/sci/fft.h"

#include <cmath>

#include "ops/shared.h"
#include "sci/fft/transform.h"
#include "weft/ops/complex.h"

namespace weft::fft {
namespace {

/// A half spectrum's terms, with those that stand for two of the whole multiplied by `weight`.
Tensor weigh_paired_terms(const Tensor& half, const AxisTransform& transform, double weight) {
  Shape shape = {half.size(transform.axis)};
  while (shape.rank() < half.rank() - transform.axis) shape.push_back(1);
  const Tensor weights = Tensor::empty(shape, real_dtype(half.dtype()), half.device());
  view::fill(weights, 1);
  if (transform.n > 2) view::fill(view::narrow(weights, 0, 1, (transform.n - 1) / 2), weight);
  return half * weights;
}

Tensor recorded_transform(std::string_view name, const Tensor& x, const AxisTransform& transform) {
  const auto adjoint = [name, transform, real_input = !is_complex(x.dtype())](const Tensor& g) {
    AxisTransform back = transform;
    back.inverse = !transform.inverse;
    if (transform.domain == Domain::real) {
      back.domain = Domain::hermitian;
      return recorded_transform(name, weigh_paired_terms(g, back, 0.5), back);
    }
    if (transform.domain == Domain::hermitian) {
      back.domain = Domain::real;
      return weigh_paired_terms(recorded_transform(name, g, back), back, 2);
    }
    const Tensor whole = recorded_transform(name, g, back);
    return real_input ? real(whole) : whole;
  };
  return ops::record_linear(
      name, x, transform_axis(x, transform),
      [&](const Tensor& tangent) { return recorded_transform(name, tangent, transform); }, adjoint);
}

Tensor cut_or_padded(const Tensor& x, int axis, int64_t size) {
  if (size == x.size(axis)) return x;
  if (size < x.size(axis)) return slice(x, axis, 0, size);
  std::vector<Padding> widths(x.rank() - axis);
  widths.front().after = size - x.size(axis);
  return pad(x, widths);
}

/// One of the six transforms, under the name that the caller used.
struct Variety {
  std::string_view name;
  Domain domain;
  bool inverse;
};

Tensor in_working_dtype(const Variety& variety, const Tensor& x) {
  ops::check_not_quantized(variety.name, x.dtype());
  if (variety.domain == Domain::real && is_complex(x.dtype())) {
    fail<ArgumentError>(variety.name, "the input must be real, not {}", x.dtype());
  }
  const DType working = complex_dtype(x.dtype());
  if (working == DType::c128 && !x.device().is_cpu()) {
    fail<UnsupportedError>(variety.name, "{} is not available on {}", x.dtype(),
                           x.device().info().id);
  }
  const bool stays_real = !is_complex(x.dtype()) && variety.domain != Domain::hermitian;
  return cast(x, stays_real ? real_dtype(working) : working);
}

Tensor along_axis(const Variety& variety, const Tensor& x, const Options& options) {
  const int axis = ops::checked_axis(variety.name, x.shape(), options.axis);
  const bool from_half = variety.domain == Domain::hermitian;
  const int64_t n = options.n.value_or(from_half ? 2 * (x.size(axis) - 1) : x.size(axis));
  if (n < 1 || n > longest_transform) {
    fail<ArgumentError>(variety.name, "the number of points must be from 1 to {}, not {}",
                        longest_transform, n);
  }
  const auto points = static_cast<double>(n);
  const double scale = options.norm == Norm::ortho                           ? 1 / std::sqrt(points)
                       : (options.norm == Norm::backward) == variety.inverse ? 1 / points
                                                                             : 1;
  return recorded_transform(
      variety.name, cut_or_padded(in_working_dtype(variety, x), axis, from_half ? n / 2 + 1 : n),
      {variety.domain, axis, n, variety.inverse, scale});
}

std::vector<Options> options_by_axis(std::string_view name, const Tensor& x,
                                     const GridOptions& options) {
  const int count = options.axes ? options.axes->rank() : options.s ? options.s->rank() : x.rank();
  if (options.s && options.s->rank() != count) {
    fail<ArgumentError>(name, "s and axes differ in length: {} and {}", *options.s, *options.axes);
  }
  std::vector<Options> steps;
  for (int i = 0; i < count; ++i) {
    const int axis =
        ops::checked_axis(name, x.shape(), options.axes ? (*options.axes)[i] : i - count);
    for (const Options& earlier : steps) {
      if (earlier.axis == axis) fail<ArgumentError>(name, "axis {} is given twice", axis);
    }
    steps.push_back({.axis = axis, .norm = options.norm});
    if (options.s && (*options.s)[i] != -1) steps.back().n = (*options.s)[i];
  }
  return steps;
}

Tensor along_axes(const Variety& variety, const Tensor& x, const GridOptions& options) {
  const std::vector<Options> steps = options_by_axis(variety.name, x, options);
  if (steps.empty()) {
    if (variety.domain == Domain::complex) return clone(x);
    fail<ArgumentError>(variety.name, "it needs at least one axis");
  }
  // The halved axis has to be real on its outer side.
  const bool halved_last = variety.domain == Domain::hermitian;
  Tensor result = halved_last ? x : along_axis(variety, x, steps.back());
  for (size_t i = steps.size() - 1; i-- > 0;) {
    result = along_axis({variety.name, Domain::complex, variety.inverse}, result, steps[i]);
  }
  return halved_last ? along_axis(variety, result, steps.back()) : result;
}

Tensor along_plane(const Variety& variety, const Tensor& x, GridOptions options) {
  if (!options.axes) options.axes = {-2, -1};
  return along_axes(variety, x, options);
}

}  // namespace

#define WEFT_DEFINE_TRANSFORMS(name, domain, inverse)             \
  Tensor name(const Tensor& x, const Options& options) {          \
    return along_axis({#name, domain, inverse}, x, options);      \
  }                                                               \
  Tensor name##2(const Tensor& x, const GridOptions& options) {   \
    return along_plane({#name "2", domain, inverse}, x, options); \
  }                                                               \
  Tensor name##n(const Tensor& x, const GridOptions& options) {   \
    return along_axes({#name "n", domain, inverse}, x, options);  \
  }

WEFT_DEFINE_TRANSFORMS(fft, Domain::complex, false)
WEFT_DEFINE_TRANSFORMS(ifft, Domain::complex, true)
WEFT_DEFINE_TRANSFORMS(rfft, Domain::real, false)
WEFT_DEFINE_TRANSFORMS(ihfft, Domain::real, true)
WEFT_DEFINE_TRANSFORMS(hfft, Domain::hermitian, false)
WEFT_DEFINE_TRANSFORMS(irfft, Domain::hermitian, true)
#undef WEFT_DEFINE_TRANSFORMS

}  // namespace weft::fft
