// Sparse matrices from dense ones and from diagonals, and conversions among their forms.
#include <algorithm>

#include "ops/checks.h"
#include "sci/sparse/entries.h"
#include "weft/ops/creation.h"
#include "weft/ops/elementwise.h"
#include "weft/ops/index.h"
#include "weft/ops/layout.h"
#include "weft/ops/mask.h"

namespace weft::sparse {
namespace {

/// The entries under a mask, in their order.
Matrix entries_under(const Matrix& a, const Tensor& mask) {
  const Tensor kept = flatnonzero(mask);
  if (kept.numel() == a.nnz()) return a;
  return EntryList::of(a, a.format()).at(kept).matrix(false);
}

/// How far above the main diagonal each entry is.
Tensor entry_offsets(const Matrix& a) { return a.column_indices() - a.row_indices(); }

int64_t offset_within(const Shape& shape, int64_t offset) {
  return std::clamp(offset, -shape[0], shape[1]);
}

int64_t diagonal_length(const Shape& shape, int64_t offset) {
  const int64_t within = offset_within(shape, offset);
  return std::min(shape[0] + std::min<int64_t>(within, 0), shape[1] - std::max<int64_t>(within, 0));
}

}  // namespace

Matrix from_dense(const Tensor& dense, Format format) {
  ops::check_not_quantized("from_dense", dense.dtype());
  check_sparse_shape("from_dense", dense.shape());
  const Tensor seen = format == Format::csc ? weft::transpose(dense) : dense;
  const std::vector<Tensor> places = nonzero(seen);
  return EntryList{format, seen.shape(), places[0], places[1], index(seen, places)}.matrix(true);
}

Matrix eye(const Shape& shape, int64_t offset, DType dtype, const Device& device) {
  check_sparse_shape("eye", shape);
  return diags({ones({1}, dtype, device)}, {offset_within(shape, offset)}, shape);
}

Matrix diags(const std::vector<Tensor>& diagonals, const std::vector<int64_t>& offsets,
             const Shape& shape) {
  check_sparse_shape("diags", shape);
  if (diagonals.size() != offsets.size() || diagonals.empty()) {
    fail<ArgumentError>("diags", "there are {} diagonals and {} offsets", diagonals.size(),
                        offsets.size());
  }
  std::vector<Tensor> rows, columns, values;
  for (size_t i = 0; i < offsets.size(); ++i) {
    const Tensor& given = diagonals[i];
    const int64_t offset = offsets[i];
    ops::check_not_quantized("diags", given.dtype());
    if (offset != offset_within(shape, offset)) {
      fail<ArgumentError>("diags", "the offset {} is outside the shape {}", offset, shape);
    }
    if (std::ranges::count(offsets, offset) > 1) {
      fail<ArgumentError>("diags", "the offset {} is given twice", offset);
    }
    const int64_t length = diagonal_length(shape, offset);
    if (given.rank() > 1 || (given.numel() != 1 && given.numel() < length)) {
      fail<ShapeError>("diags", "the diagonal at {} needs {} values, not {}", offset, length,
                       given.shape());
    }
    rows.push_back(arange(length, DType::i32, given.device()) + std::max<int64_t>(-offset, 0));
    columns.push_back(rows.back() + offset);
    values.push_back(broadcast_to(slice(reshape(given, {given.numel()}), 0, 0, length), {length}));
  }
  const EntryList all{Format::csr, shape, concat(rows), concat(columns), concat(values)};
  return (offsets.size() == 1 ? all : all.sorted()).matrix(true);
}

Tensor to_dense(const Matrix& a) {
  const Matrix distinct = sum_duplicates(a);
  return index_put(zeros(a.shape(), a.dtype(), a.device()),
                   {distinct.row_indices(), distinct.column_indices()}, distinct.values());
}

Matrix to_format(const Matrix& a, Format format) {
  if (format == a.format()) return a;
  if (format == Format::coo) return {format, a.pattern(), a.row_axis(), a.values()};
  const int row_axis = format == Format::csc ? 1 : 0;
  const int major = a.row_axis() ^ row_axis;
  const Pattern& pattern = *a.pattern();
  const bool canonical = pattern.is_canonical(major) || pattern.is_canonical(1 - major);
  if (a.format() == Format::coo && !canonical)
    return EntryList::of(a, format).summed().matrix(true);
  const auto& [starts, others, order] = pattern.grouping(major);
  const Shape sizes = {pattern.size(major), pattern.size(1 - major)};
  return {format, make_pattern({sizes, {Tensor(), others}, starts, canonical}), row_axis,
          order.defined() ? take(a.values(), order) : a.values()};
}

Matrix to(const Matrix& a, const Device& device) {
  if (device == a.device()) return a;
  const Tensor values = to(a.values(), device);
  const Pattern& pattern = *a.pattern();
  Pattern::Parts parts{.sizes = {pattern.size(0), pattern.size(1)}};
  parts.coordinates[1] = to(pattern.coordinates(1), device);
  if (pattern.is_compressed()) {
    parts.starts = to(pattern.grouping(0).starts, device);
  } else {
    parts.coordinates[0] = to(pattern.coordinates(0), device);
  }
  return {a.format(), make_pattern(std::move(parts)), a.row_axis(), values};
}

Matrix cast(const Matrix& a, DType dtype) {
  if (dtype == a.dtype()) return a;
  // Duplicates must add up before they are rounded, and booleans before they become numbers.
  const auto exact = [](DType type) { return is_floating(type) || is_complex(type); };
  const Matrix source = exact(dtype) && a.dtype() != DType::boolean ? a : sum_duplicates(a);
  return source.with_values(cast(source.values(), dtype));
}

Matrix sum_duplicates(const Matrix& a) {
  return a.is_canonical() ? a : EntryList::of(a, a.format()).summed().matrix(true);
}

Matrix sort_indices(const Matrix& a) {
  return a.is_canonical() ? a : EntryList::of(a, a.format()).sorted().matrix(false);
}

Matrix eliminate_zeros(const Matrix& a) { return entries_under(a, a.values()); }

Matrix triu(const Matrix& a, int64_t offset) {
  return entries_under(a, entry_offsets(a) >= offset_within(a.shape(), offset));
}

Matrix tril(const Matrix& a, int64_t offset) {
  return entries_under(a, entry_offsets(a) <= offset_within(a.shape(), offset));
}

Tensor diagonal(const Matrix& a, int64_t offset) {
  const Tensor on = flatnonzero(entry_offsets(a) == offset_within(a.shape(), offset));
  const EntryList found = EntryList::of(a, offset < 0 ? Format::csc : Format::csr).at(on).summed();
  return index_put(zeros({diagonal_length(a.shape(), offset)}, a.dtype(), a.device()),
                   {found.major}, found.values);
}

}  // namespace weft::sparse
