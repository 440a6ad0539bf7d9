#include "ops/places.h"

#include <limits>
#include <numeric>

#include "core/index_kernel_args.h"
#include "weft/ops/creation.h"
#include "weft/ops/reduce.h"

namespace weft::ops {
namespace {

/// Several indexed axes become one, which counts the memory between their elements. So x is never
/// copied, whatever its strides.
IndexedElements locate(const Tensor& x, const Places& places) {
  const PlaceLayout& layout = places.layout;
  Shape strides;
  for (const int64_t axis : layout.follows) {
    strides.push_back(axis == PlaceLayout::no_axis ? 0 : x.stride(static_cast<int>(axis)));
  }
  const Tensor first = view::strided(x, layout.chosen, strides, x.offset());
  if (places.indices.size() == 1) {
    const auto axis = static_cast<int>(layout.indexed[0]);
    return {first, view::broadcast(places.indices[0], layout.chosen), x.size(axis), x.stride(axis)};
  }

  int64_t unit = 0;
  int64_t span = 0;
  for (int i = 0; i < layout.indexed.rank(); ++i) {
    const auto axis = static_cast<int>(layout.indexed[i]);
    if (x.size(axis) > 1) unit = std::gcd(unit, x.stride(axis));
    span += (x.size(axis) - 1) * x.stride(axis);
  }
  unit = std::max<int64_t>(unit, 1);
  if (span / unit >= INT32_MAX) {
    fail<UnsupportedError>(layout.op, "axes {} of {} span more elements than i32 counts",
                           layout.indexed, x.shape());
  }
  Operand offsets = 0;
  for (int i = 0; i < layout.indexed.rank(); ++i) {
    const auto axis = static_cast<int>(layout.indexed[i]);
    const int64_t size = x.size(axis);
    Tensor entries = places.indices[i];
    const bool is_checked = x.device().is_cpu();
    if (!is_checked) entries = clamp(entries, -size, size - 1);
    if (!is_checked || min(entries).item<int32_t>() < 0) {
      entries = multiply_add(entries < 0, size, entries);
    }
    offsets = multiply_add(entries, size > 1 ? x.stride(axis) / unit : 0, offsets);
  }
  return {first, view::broadcast(offsets.tensor, layout.chosen), span / unit + 1, unit};
}

/// The type in which values meet. A GPU adds long runs of them as a tree, and the CPU in order.
DType combining_dtype(const Tensor& x, const Tensor& values) {
  const bool crowded = x.device().is_cpu() && values.numel() > 4 * x.numel();
  return crowded && is_floating(x.dtype()) ? DType::f64 : compute_dtype(x.dtype());
}

/// A broadcast tensor is converted before it is spread.
Tensor converted_values(const Tensor& values, DType dtype) {
  if (values.dtype() == dtype) return values;
  Tensor stored = values;
  for (int axis = 0; axis < values.rank(); ++axis) {
    if (values.stride(axis) == 0) stored = view::narrow(stored, axis, 0, 1);
  }
  return view::broadcast(view::contiguous(stored, dtype), values.shape());
}

/// A rule saves its tensors, and then the places' indices.
Tensors saved_with(Tensors tensors, const Places& places) {
  tensors.insert(tensors.end(), places.indices.begin(), places.indices.end());
  return tensors;
}

Places saved_places(const Backward& pass, const PlaceLayout& layout, int first = 0) {
  Places places = {layout};
  for (int i = 0; i < layout.indexed.rank(); ++i) places.indices.push_back(pass.saved(first + i));
  return places;
}

/// The derivatives of a combination: x's elements, and the values, each times a factor.
struct Factors {
  Operand of_self = 1;
  Operand of_values = 1;
};

Tensor times_factor(const Tensor& x, const Operand& factor) {
  if (!factor.tensor.defined()) return x;
  return factor.tensor.dtype() == DType::boolean ? where(factor.tensor, x, 0) : x * factor;
}

Factors replacement_factors(const Shape& shape, const Places& places) {
  const Device& device = places.indices[0].device();
  const Shape& chosen = places.layout.chosen;
  const Tensor numbers = view::reshape(arange(chosen.numel(), DType::i32, device), chosen);
  const Tensor winners =
      write_places(full(shape, -1, DType::i32, device), places, numbers, Combine::replace);
  Factors factors = {.of_self = winners < 0};
  if (!places.layout.distinct) factors.of_values = read_places(winners, places) == numbers;
  return factors;
}

/// Each factor is the product of the others that meet at its place.
Factors product_factors(const Tensor& x, const Places& places, const Tensor& values) {
  const Tensor is_zero = values == 0;
  const Tensor nonzero_values = where(is_zero, 1, values);
  const Tensor zero_counts = write_places(zeros_like(x), places, is_zero, Combine::sum);
  const Tensor products = write_places(x, places, nonzero_values, Combine::prod);
  return {write_places(ones_like(x), places, values, Combine::prod),
          where(read_places(zero_counts, places) == is_zero,
                read_places(products, places) / nonzero_values, 0)};
}

/// Ties share equally.
Factors extreme_factors(const Tensor& x, const Places& places, const Tensor& values,
                        const Tensor& result) {
  const DType dtype = compute_dtype(x.dtype());
  const Tensor self_wins = cast(x == result, dtype);
  const Tensor value_wins = cast(values == read_places(detach(result), places), dtype);
  const Tensor ties = write_places(self_wins, places, value_wins, Combine::sum);
  return {self_wins / ties, value_wins / read_places(ties, places)};
}

/// Only a product and the extremes read the tensors.
Factors factors_of(Combine combine, const Shape& shape, const Places& places, const Tensor& x,
                   const Tensor& values, const Tensor& result) {
  if (combine == Combine::sum) return {};
  if (combine == Combine::replace) return replacement_factors(shape, places);
  if (combine == Combine::prod) return product_factors(x, places, values);
  return extreme_factors(x, places, values, result);
}

Tensor combined_copy(const Tensor& x, const Places& places, const Tensor& values, Combine combine) {
  Tensor result = empty_like(x);
  view::copy(x, result);
  write_places_into(result, places, values, combine);
  if (!any_tracked(x, values)) return result;

  const auto backward = [layout = places.layout, combine](Backward& pass) {
    const Places saved = saved_places(pass, layout, 3);
    const Tensor& g = pass.gradient();
    const Factors factors =
        factors_of(combine, g.shape(), saved, pass.saved(0), pass.saved(1), pass.saved(2));
    if (pass.wants(0)) pass.give(0, times_factor(g, factors.of_self));
    if (pass.wants(1)) pass.give(1, times_factor(read_places(g, saved), factors.of_values));
  };
  const auto tangent = [&](const Tensors& t) {
    const Factors factors = factors_of(combine, x.shape(), places, x, values, result);
    Tensor own = t[0].defined() ? times_factor(t[0], factors.of_self) : zeros_like(x);
    if (!t[1].defined()) return own;
    return write_places(own, places, times_factor(t[1], factors.of_values), Combine::sum);
  };
  const bool is_linear = combine == Combine::sum || combine == Combine::replace;
  const Tensors saved = saved_with(is_linear ? Tensors(3) : Tensors{x, values, result}, places);
  return record(result, {places.layout.op, {x, values}, saved, backward, tangent});
}

/// What x's element is replaced with, so that it takes no part.
Operand neutral_value(Combine combine, const Tensor& values) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (combine == Combine::prod) return 1;
  if (combine != Combine::max && combine != Combine::min) return 0;
  if (!any_tracked(values)) return values;  // any of the rivals will do
  return combine == Combine::max ? -infinity : infinity;
}

Tensor mean_at_places(const Tensor& x, const Places& places, const Tensor& values,
                      bool include_self) {
  const DType dtype = compute_dtype(x.dtype());
  const Tensor sums = write_places(cast(x, dtype), places, values, Combine::sum, include_self);
  const Tensor counts =
      write_places(ones(x.shape(), DType::i32, x.device()), places, 1, Combine::sum, include_self);
  return cast(is_integer(dtype) ? floor_divide(sums, cast(counts, dtype)) : sums / counts,
              x.dtype());
}

}  // namespace

Tensor read_places(const Tensor& x, const Places& places) {
  const PlaceLayout& layout = places.layout;
  check_not_quantized(layout.op, x.dtype());
  Tensor result = Tensor::empty(layout.chosen, x.dtype(), x.device());
  if (result.numel() > 0) backend_of(x).gather({locate(x, places), result});
  if (!any_tracked(x)) return result;

  const auto backward = [layout](Backward& pass) {
    const Tensor& g = pass.gradient();
    const Places saved = saved_places(pass, layout);
    if (Backward::is_differentiated()) {
      return pass.give(
          0, write_places(zeros(pass.shape(0), g.dtype(), g.device()), saved, g, Combine::sum));
    }
    const Tensor sums = zeros(pass.shape(0), g.dtype(), g.device());
    write_places_into(sums, saved, g, layout.distinct ? Combine::replace : Combine::sum);
    pass.give(0, sums);
  };
  const auto tangent = [&](const Tensors& t) { return read_places(t[0], places); };
  return record(result, {layout.op, {x}, places.indices, backward, tangent});
}

void write_places_into(const Tensor& x, const Places& places, const Tensor& values,
                       Combine combine) {
  const PlaceLayout& layout = places.layout;
  if (combine != Combine::replace && combine != Combine::sum && is_complex(x.dtype())) {
    fail<UnsupportedError>(layout.op, "values of {} can only be replaced, summed or averaged",
                           x.dtype());
  }
  if (values.numel() == 0) return;
  if (combine != Combine::replace && is_complex(x.dtype())) {
    Places parts = places;
    parts.layout.add_axis(2, x.rank());
    for (Tensor& indices : parts.indices) indices = view::unsqueeze(indices, indices.rank());
    return write_places_into(view::as_real(x), parts, view::as_real(values), combine);
  }
  const DType dtype = combine == Combine::replace ? x.dtype() : combining_dtype(x, values);
  const Tensor target = dtype == x.dtype() ? x : view::contiguous(x, dtype);
  backend_of(x).scatter({.combine = combine,
                         .destination = locate(target, places),
                         .values = converted_values(values, dtype),
                         .distinct = layout.distinct,
                         .skips_outside = layout.skips_outside});
  view::copy(target, x);
}

Tensor fitted_values(const Tensor& x, const Places& places, const Operand& values) {
  const PlaceLayout& layout = places.layout;
  const Tensor given = values_like(layout.op, x, values);
  if (!broadcasts_to(given.shape(), layout.chosen)) {
    fail<ShapeError>(layout.op, "values of shape {} do not broadcast to the {} that are indexed",
                     given.shape(), layout.chosen);
  }
  return broadcast_to(given, layout.chosen);
}

Tensor write_places(const Tensor& x, const Places& places, const Operand& values, Combine combine,
                    bool include_self) {
  const Tensor spread = fitted_values(x, places, values);
  if (combine == Combine::mean) return mean_at_places(x, places, spread, include_self);
  const Tensor start =
      include_self || combine == Combine::replace
          ? x
          : write_places(x, places, neutral_value(combine, spread), Combine::replace);
  return combined_copy(start, places, spread, combine);
}

Places entries_of_axis(std::string_view op, const Shape& shape, int axis, const Tensor& indices) {
  PlaceLayout layout = {.op = op, .indexed = {axis}};
  Shape aligned = indices.shape();
  for (int before = 0; before < axis; ++before) layout.add_axis(shape[before], before);
  for (const int64_t size : indices.shape()) layout.add_axis(size, PlaceLayout::no_axis);
  for (int after = axis + 1; after < shape.rank(); ++after) {
    layout.add_axis(shape[after], after);
    aligned.push_back(1);
  }
  return {layout, {view::reshape(indices, aligned)}};
}

}  // namespace weft::ops
