#include "sci/sparse/entries.h"

#include <limits>

#include "weft/ops/creation.h"
#include "weft/ops/elementwise.h"
#include "weft/ops/index.h"
#include "weft/ops/layout.h"
#include "weft/ops/mask.h"
#include "weft/ops/order.h"

namespace weft::sparse {

EntryList EntryList::of(const Matrix& a, Format format) {
  const Matrix seen = format == Format::csc ? transpose(a) : a;
  return {format, seen.shape(), seen.row_indices(), seen.column_indices(), a.values()};
}

EntryList EntryList::at(const Tensor& places) const {
  return {format, sizes, take(major, places), take(minor, places), take(values, places)};
}

EntryList EntryList::followed_by(const EntryList& other) const {
  return {format, sizes, concat({major, other.major}), concat({minor, other.minor}),
          concat({values, other.values})};
}

EntryList EntryList::sorted() const {
  if (sizes.numel() <= std::numeric_limits<int32_t>::max()) {
    return at(argsort(multiply_add(major, sizes[1], minor)));
  }
  const Tensor by_minor = argsort(minor);
  return at(take(by_minor, argsort(take(major, by_minor))));
}

Tensor EntryList::repeats() const {
  const auto stays = [](const Tensor& x) { return slice(x, 0, 1) == slice(x, 0, 0, -1); };
  return minimum(stays(major), stays(minor));
}

EntryList EntryList::summed() const {
  const int64_t count = values.numel();
  if (count < 2) return *this;
  EntryList all = sorted();
  const Device& device = values.device();
  const Tensor starts = flatnonzero(pad(all.repeats() == false, {{1, 1}}, 1));
  const int64_t distinct = starts.numel() - 1;
  if (distinct == count) return all;
  // The sums are a product with a matrix of ones, which copes with runs of any length.
  const Matrix adder(
      Format::csr,
      make_pattern({{distinct, count}, {Tensor(), arange(count, DType::i32, device)}, starts}), 0,
      ones({count}, real_dtype(values.dtype()), device));
  const Tensor firsts = slice(starts, 0, 0, -1);
  return {format, sizes, take(all.major, firsts), take(all.minor, firsts),
          matmul(adder, all.values)};
}

Matrix EntryList::matrix(bool canonical) const {
  const int row_axis = format == Format::csc ? 1 : 0;
  Pattern::Parts parts{.sizes = sizes, .canonical = canonical};
  parts.coordinates[1] = contiguous(minor);
  if (format == Format::coo) {
    parts.coordinates[0] = contiguous(major);
  } else {
    parts.starts = group_starts(major, sizes[0]);
  }
  return {format, make_pattern(std::move(parts)), row_axis, values};
}

}  // namespace weft::sparse
