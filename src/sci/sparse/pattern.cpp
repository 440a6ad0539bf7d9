#include "sci/sparse/pattern.h"

#include <limits>

#include "core/fail.h"
#include "core/rounding.h"
#include "weft/ops/creation.h"
#include "weft/ops/elementwise.h"
#include "weft/ops/index.h"
#include "weft/ops/layout.h"
#include "weft/ops/order.h"
#include "weft/ops/reduce.h"
#include "weft/ops/search.h"

namespace weft::sparse {

void check_sparse_shape(std::string_view op, const Shape& shape, int64_t entries) {
  if (shape.rank() != 2 || shape[0] < 0 || shape[1] < 0) {
    fail<ShapeError>(op, "the shape {} is not a matrix's", shape);
  }
  // Products number their steps, one for each entry and each row, with i32.
  constexpr int64_t limit = std::numeric_limits<int32_t>::max() - 4096;
  if (std::max(shape[0], shape[1]) > limit - entries) {
    fail<UnsupportedError>(op, "the shape {} with {} entries is too large for i32 indices", shape,
                           entries);
  }
}

Tensor group_starts(const Tensor& sorted, int64_t size) {
  return searchsorted(sorted, arange(size + 1, DType::i32, sorted.device()));
}

Pattern::Pattern(Parts parts)
    : sizes_(parts.sizes),
      entries_(parts.coordinates[1].numel()),
      compressed_(parts.starts.defined()),
      coordinates_(std::move(parts.coordinates)) {
  check_sparse_shape("sparse", sizes_, entries_);
  if (parts.canonical) canonical_[0] = true;
  if (compressed_) groupings_[0] = Grouping{parts.starts, coordinates_[1]};
}

Tensor Pattern::coordinates(int axis) const {
  const std::lock_guard lock(mutex_);
  if (!coordinates_[axis].defined()) {
    const Tensor ends = slice(groupings_[0]->starts, 0, 1);
    coordinates_[0] = searchsorted(ends, arange(entries_, DType::i32, ends.device()), Side::right);
  }
  return coordinates_[axis];
}

bool Pattern::is_canonical(int axis) const {
  if (entries_ < 2) return true;
  const std::lock_guard lock(mutex_);
  if (!canonical_[axis]) {
    const auto rise = [&](int along) {
      const Tensor places = coordinates(along);
      return slice(places, 0, 1) - slice(places, 0, 0, -1);
    };
    const Tensor major = rise(axis);
    canonical_[axis] = min(where(major, major, rise(1 - axis))).item<int32_t>() > 0;
  }
  return *canonical_[axis];
}

const Grouping& Pattern::grouping(int axis) const {
  const std::lock_guard lock(mutex_);
  if (groupings_[axis]) return *groupings_[axis];
  if (is_canonical(axis)) {
    return groupings_[axis].emplace(
        Grouping{group_starts(coordinates(axis), sizes_[axis]), coordinates(1 - axis)});
  }
  const auto [sorted, order] = sort_with_indices(coordinates(axis));
  return groupings_[axis].emplace(
      Grouping{group_starts(sorted, sizes_[axis]), take(coordinates(1 - axis), order), order});
}

const Tiles& Pattern::tiles(int axis, int64_t steps) const {
  const std::lock_guard lock(mutex_);
  if (const auto found = tiles_.find({axis, steps}); found != tiles_.end()) return found->second;
  const Tensor& starts = grouping(axis).starts;
  const Device& device = starts.device();
  const Tensor steps_before_rows = starts + arange(starts.numel(), DType::i32, device);
  const int64_t count = ceil_div(sizes_[axis] + entries_, steps);
  const Tensor steps_before_tiles = arange(count + 1, DType::i32, device) * steps;
  const Tensor first_rows = searchsorted(steps_before_rows, steps_before_tiles, Side::right) - 1;
  const Tensor opened = maximum(searchsorted(first_rows, first_rows) - 1, 0);
  Tiles made{steps, first_rows, opened, first_rows.to_vector<int32_t>()};
  return tiles_.emplace(std::pair{axis, steps}, std::move(made)).first->second;
}

}  // namespace weft::sparse
