// Distinct values: sort, and keep those that differ from the one before.
#include <cmath>

#include "ops/places.h"
#include "weft/ops/creation.h"
#include "weft/ops/mask.h"
#include "weft/ops/order.h"
#include "weft/ops/search.h"
#include "weft/ops/summaries.h"

namespace weft {

using namespace ops;

namespace {

/// Whether each entry of the last axis, which is sorted, differs from the one before it.
Tensor differs_from_last(const Tensor& sorted, bool equal_nan) {
  const Tensor comparable = cast(detach(sorted), compute_dtype(sorted.dtype()));
  const Tensor previous = slice(comparable, -1, 0, -1);
  Tensor differs = slice(comparable, -1, 1) != previous;
  if (equal_nan && is_floating(sorted.dtype())) differs = differs > isnan(previous);
  return pad(differs, {{.before = 1}}, 1);
}

/// For each element, the number of its run of equals, from each row's order and its runs' starts.
Tensor run_numbers(const Tensor& order, const Tensor& starts) {
  PlaceLayout layout = {.op = "unique", .indexed = {order.rank() - 1}, .distinct = true};
  for (int axis = 0; axis < order.rank(); ++axis) {
    layout.add_axis(order.size(axis), axis + 1 < order.rank() ? axis : PlaceLayout::no_axis);
  }
  Tensor numbers = empty_like(order);
  write_places_into(numbers, {layout, {order}}, cumsum(starts) - 1, Combine::replace);
  return numbers;
}

/// The stable order of the columns of (keys, n) when they are compared key by key. Each round ranks
/// pairs of keys as one, so many keys take few sorts.
Tensor lexicographic_order(const Tensor& keys) {
  const Sorted sorted = sort_with_indices(keys);
  Tensor order = sorted.indices;
  Tensor starts = differs_from_last(sorted.values, true);
  while (order.size(0) > 1) {
    const Tensor ranks = pad(run_numbers(order, starts), {{.after = order.size(0) % 2}, {}});
    const Tensor major = slice(ranks, 0, 0, ranks.size(0), 2);
    const Tensor minor = slice(ranks, 0, 1, ranks.size(0), 2);
    const Tensor by_minor = argsort(minor);
    const Sorted by_major = sort_with_indices(gather(major, 1, by_minor));
    order = gather(by_minor, 1, by_major.indices);
    starts = maximum(differs_from_last(by_major.values, true),
                     differs_from_last(gather(minor, 1, order), true));
  }
  return select(order, 0, 0);
}

/// `order` sorts the entries of an axis, and `starts` marks the first of each run of equals.
Unique describe_runs(const Tensor& x, int axis, const Tensor& order, const Tensor& starts) {
  const Tensor firsts = flatnonzero(starts);
  const Tensor ends = pad(slice(firsts, 0, 1), {{.after = 1}}, static_cast<double>(order.numel()));
  const Tensor indices = take(order, firsts);
  return {take(x, indices, axis), indices, run_numbers(order, starts), ends - firsts};
}

Unique no_runs(const Tensor& x) {
  const auto nothing = [&] { return Tensor::empty({0}, DType::i32, x.device()); };
  return {clone(x), nothing(), nothing(), nothing()};
}

/// The distinct entries of an axis, which are compared as the columns of `keys`.
Unique distinct_entries(const Tensor& x, int axis, const Tensor& keys, bool equal_nan) {
  const Tensor order = lexicographic_order(keys);
  const Tensor starts = any(differs_from_last(take(keys, order, 1), equal_nan), 0);
  return describe_runs(x, axis, order, starts);
}

Unique distinct_elements(const Tensor& flat, bool equal_nan) {
  if (flat.numel() == 0) return no_runs(flat);
  if (is_complex(flat.dtype())) {
    Tensor parts = view::transpose(view::as_real(flat));
    if (equal_nan) parts = where(any(isnan(parts), 0), NAN, parts);
    return distinct_entries(flat, 0, parts, equal_nan);
  }
  const Sorted sorted = sort_with_indices(detach(flat));
  return describe_runs(flat, 0, sorted.indices, differs_from_last(sorted.values, equal_nan));
}

}  // namespace

Tensor unique(const Tensor& x, bool equal_nan) {
  check_not_quantized("unique", x.dtype());
  const Tensor flat = reshape(x, {x.numel()});
  if (x.numel() == 0 || is_complex(x.dtype())) return distinct_elements(flat, equal_nan).values;
  const Tensor sorted = sort(flat);
  return masked_select(sorted, differs_from_last(sorted, equal_nan));
}

Unique unique_all(const Tensor& x, bool equal_nan) {
  check_not_quantized("unique", x.dtype());
  Unique result = distinct_elements(reshape(x, {x.numel()}), equal_nan);
  result.inverse = reshape(result.inverse, x.shape());
  return result;
}

Unique unique_along(const Tensor& x, int axis) {
  check_not_quantized("unique", x.dtype());
  const int along = checked_axis("unique", x.shape(), axis);
  const int64_t count = x.size(along);
  if (count == 0) return no_runs(x);
  // Empty entries are all equal.
  if (x.numel() == 0)
    return distinct_entries(x, along, zeros({1, count}, DType::i32, x.device()), false);
  const Tensor real = is_complex(x.dtype()) ? view::as_real(x) : detach(x);
  Shape axes;
  for (int other = 0; other < real.rank(); ++other) {
    if (other != along) axes.push_back(other);
  }
  axes.push_back(along);
  const Tensor keys = view::reshape(view::permute(real, axes), {real.numel() / count, count});
  return distinct_entries(x, along, keys, false);
}

}  // namespace weft
