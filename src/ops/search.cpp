// Looking values up and counting them.
#include "weft/ops/search.h"

#include <algorithm>

#include "core/index_kernel_args.h"
#include "ops/places.h"
#include "weft/ops/creation.h"
#include "weft/ops/order.h"

namespace weft {

using namespace ops;

namespace {

/// The type that two tensors are compared in. It holds every integer beside a float exactly where
/// the device has such a type.
DType comparing_dtype(std::string_view op, const Tensor& a, const Tensor& b) {
  check_device(op, a, b);
  for (const DType dtype : {a.dtype(), b.dtype()}) {
    check_not_quantized(op, dtype);
    if (is_complex(dtype)) fail<UnsupportedError>(op, "{} has no order", dtype);
  }
  if (a.device().is_cpu() && is_floating(a.dtype()) != is_floating(b.dtype())) return DType::f64;
  return promote(compute_dtype(a.dtype()), compute_dtype(b.dtype()));
}

Tensor bin_numbers(const Tensor& x) {
  if (x.dtype() == DType::boolean) return cast(x, DType::i32);
  if (!is_integer(x.dtype())) {
    fail<ArgumentError>("bincount", "it counts integers, not {}", x.dtype());
  }
  return x;
}

}  // namespace

Tensor searchsorted(const Tensor& sorted, const Tensor& values, Side side, const Tensor& sorter) {
  constexpr std::string_view op = "searchsorted";
  const DType dtype = comparing_dtype(op, sorted, values);
  const bool is_batch = sorted.rank() > 1;
  if (sorted.rank() == 0 ||
      (is_batch && (values.rank() == 0 || leading_shape(sorted) != leading_shape(values)))) {
    fail<ShapeError>(op, "{} must be a vector, or differ from {} in the last axis alone",
                     sorted.shape(), values.shape());
  }
  if (sorter.defined() && sorter.shape() != sorted.shape()) {
    fail<ShapeError>(op, "the sorter must have shape {}, not {}", sorted.shape(), sorter.shape());
  }
  if (sorted.size(-1) > INT32_MAX) {
    fail<UnsupportedError>(op, "{} entries are more than i32 counts", sorted.size(-1));
  }
  if (sorted.numel() == 0 || values.numel() == 0) {
    return zeros(values.shape(), DType::i32, values.device());
  }
  const Tensor entries = sorter.defined() ? gather(detach(sorted), -1, sorter) : detach(sorted);
  const Tensor rows = as_rows(cast(entries, dtype));
  const Shape shape = {rows.size(0), values.numel() / rows.size(0)};
  Tensor result = Tensor::empty(values.shape(), DType::i32, values.device());
  backend_of(values).search_sorted({.sorted = rows,
                                    .values = view::reshape(cast(detach(values), dtype), shape),
                                    .counts_equals = side == Side::right,
                                    .out = view::reshape(result, shape)});
  return result;
}

Tensor digitize(const Tensor& x, const Tensor& bins, bool right) {
  comparing_dtype("digitize", x, bins);
  if (bins.rank() != 1) {
    fail<ShapeError>("digitize", "the bins must be a vector, not {}", bins.shape());
  }
  const Side side = right ? Side::left : Side::right;
  const std::vector<double> edges = bins.to_vector<double>();
  if (std::is_sorted(edges.begin(), edges.end())) return searchsorted(bins, x, side);
  if (!std::is_sorted(edges.rbegin(), edges.rend())) {
    fail<ArgumentError>("digitize", "the bins must rise or fall throughout");
  }
  return bins.numel() - searchsorted(sort(detach(bins)), x, side);
}

Tensor isin(const Tensor& x, const Tensor& candidates) {
  check_device("isin", x, candidates);
  if (candidates.numel() == 0) return zeros(x.shape(), DType::boolean, x.device());
  const Tensor flat = view::reshape(candidates, {candidates.numel()});
  if (is_complex(x.dtype()) || is_complex(flat.dtype())) {
    const Tensor both = concat({flat, view::reshape(x, {x.numel()})});
    const Tensor classes = unique_all(both, false).inverse;
    return reshape(isin(slice(classes, 0, flat.numel()), slice(classes, 0, 0, flat.numel())),
                   x.shape());
  }
  const DType dtype = comparing_dtype("isin", x, flat);
  const Tensor sorted = sort(cast(flat, dtype));
  const Tensor wanted = cast(detach(x), dtype);
  // Without the last entry, every place that is found is that of an entry.
  const Tensor found = searchsorted(slice(sorted, 0, 0, -1), wanted);
  return read_places(sorted, entries_of_axis("isin", sorted.shape(), 0, found)) == wanted;
}

Tensor count_bins(const Tensor& x, int64_t length, const Tensor& weights) {
  constexpr std::string_view op = "bincount";
  if (x.rank() != 1 || (weights.defined() && weights.shape() != x.shape())) {
    fail<ShapeError>(op, "it takes a vector, and weights of the same length, not {} and {}",
                     describe(x), describe(weights));
  }
  if (length < 0 || length >= INT32_MAX) {
    fail<ArgumentError>(op, "the length must be from 0 to {}, not {}", INT32_MAX - 1, length);
  }
  const Device& device = weights.defined() ? weights.device() : x.device();
  Tensor bins = narrow_indices(op, bin_numbers(x), device);
  DType dtype = weights.defined() ? weights.dtype() : DType::i32;
  if (weights.defined() && !is_floating(dtype) && !is_complex(dtype)) {
    dtype = device.is_cpu() ? DType::f64 : DType::f32;
  }
  if (length == 0) return zeros({0}, dtype, device);

  // A derivative reads each weight's bin, so there the strays get a bin of their own.
  const bool tracked = any_tracked(weights);
  if (tracked) bins = where(bins < 0, length, minimum(bins, length));
  const Tensor empty_bins = zeros({length + (tracked ? 1 : 0)}, dtype, device);
  Places places = entries_of_axis(op, empty_bins.shape(), 0, bins);
  places.layout.skips_outside = !tracked;
  return slice(
      write_places(empty_bins, places, weights.defined() ? weights : Operand(1), Combine::sum), 0,
      0, length);
}

Tensor bincount(const Tensor& x, const Tensor& weights, int64_t min_length) {
  constexpr std::string_view op = "bincount";
  if (min_length < 0) fail<ArgumentError>(op, "the least length, {}, is negative", min_length);
  const Tensor bins = bin_numbers(x);
  if (x.numel() == 0) return count_bins(bins, min_length, weights);
  const auto [least, largest] = index_bounds(bins);
  if (least < 0) fail<ArgumentError>(op, "it cannot count a negative number, {:.0f}", least);
  if (largest >= INT32_MAX - 1) {
    fail<UnsupportedError>(op, "a number needs more bins than i32 counts");
  }
  // They are now known to fit.
  return count_bins(bins.device().is_cpu() ? cast(bins, DType::i32) : bins,
                    std::max(min_length, static_cast<int64_t>(largest) + 1), weights);
}

}  // namespace weft
