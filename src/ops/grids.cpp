#include "weft/ops/grids.h"

#include <algorithm>
#include <cmath>

#include "core/formulas.h"
#include "ops/shared.h"
#include "weft/ops/creation.h"
#include "weft/ops/diagonals.h"
#include "weft/ops/index.h"
#include "weft/ops/rearrange.h"
#include "weft/ops/reduce.h"

namespace weft {

using namespace ops;

namespace {

bool is_fractional(DType dtype) { return is_floating(dtype) || is_complex(dtype); }

/// How many steps lie between the bounds.
int64_t intervals(std::string_view op, int64_t count, bool endpoint) {
  if (count < 0) fail<ArgumentError>(op, "the count must not be negative, but is {}", count);
  return std::max<int64_t>(count - (endpoint ? 1 : 0), 1);
}

/// (rows, columns): 1 where a comparison of the column's number with the row's key holds.
Tensor compare_columns(std::string_view op, Formula comparison, const Tensor& keys, int64_t columns,
                       DType dtype) {
  check_not_quantized(op, dtype);
  const Tensor result = Tensor::empty({keys.numel(), columns}, real_dtype(dtype), keys.device());
  const Operand operands[] = {arange(columns, DType::i32, keys.device()), view::unsqueeze(keys, 1)};
  map_into(result, comparison, operands, DType::i32);
  return cast(result, dtype);
}

/// The places on one side of a border, which lies before column `offset` of the first row.
Tensor triangle_indices(std::string_view op, int64_t rows, int64_t columns, int64_t offset,
                        bool upper, const Device& device) {
  if (std::min(rows, columns) < 0 || std::max(rows, columns) > INT32_MAX) {
    fail<ArgumentError>(op, "{} rows and {} columns must lie from 0 to {}", rows, columns,
                        INT32_MAX);
  }
  const int64_t first_border = std::clamp(offset, -rows - 1, columns) + (upper ? 0 : 1);
  std::vector<int64_t> counts(rows);
  std::vector<int32_t> shifts(rows);  // from a place in the list to its column
  int64_t total = 0;
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t border = std::clamp<int64_t>(first_border + row, 0, columns);
    counts[row] = upper ? columns - border : border;
    shifts[row] = static_cast<int32_t>((upper ? border : 0) - total);
    total += counts[row];
  }
  const Tensor down = repeat(arange(rows, DType::i32, device), Tensor::from(counts, {rows}), 0);
  const Tensor shift = take(Tensor::from(shifts, {rows}, device), down, 0);
  return stack({down, arange(total, DType::i32, device) + shift});
}

}  // namespace

Tensor linspace(double start, double stop, int64_t count, const SpacingOptions& options) {
  const auto& [endpoint, dtype, device] = options;
  check_not_quantized("linspace", dtype);
  const double step = (stop - start) / static_cast<double>(intervals("linspace", count, endpoint));
  if (!is_fractional(dtype) && (start != std::floor(start) || step != std::floor(step))) {
    // In f32 a value that should be whole may fall just short, and lose 1.
    const Tensor exact = linspace(start, stop, count, {endpoint, DType::f64});
    return to(cast(dtype == DType::boolean ? exact : floor(exact), dtype), device);
  }
  const Tensor result = Tensor::empty({count}, real_dtype(dtype), device);
  if (count > 0) device.backend().arange(start, step, result);
  if (endpoint && count > 1) view::fill(view::select(result, 0, count - 1), stop);
  return cast(result, dtype);
}

Tensor linspace(const Tensor& start, const Tensor& stop, int64_t count, bool endpoint) {
  intervals("linspace", count, endpoint);
  const DType common = promote(start.dtype(), stop.dtype());
  const DType dtype = is_fractional(common) ? common : DType::f32;
  const DType wide = compute_dtype(real_dtype(dtype));
  Shape column = {count};
  while (column.rank() <= std::max(start.rank(), stop.rank())) column.push_back(1);
  const Tensor share = reshape(linspace(0, 1, count, {endpoint, wide, start.device()}), column);
  return cast(multiply_add(share, stop, (1 - share) * start), dtype);  // exact at both ends
}

Tensor logspace(double start, double stop, int64_t count, double base,
                const SpacingOptions& options) {
  const auto& [endpoint, dtype, device] = options;
  check_not_quantized("logspace", dtype);
  intervals("logspace", count, endpoint);
  // As in linspace, integers need f64.
  const bool on_gpu = !device.is_cpu() && is_fractional(dtype);
  const Tensor powers =
      on_gpu ? linspace(start, stop, count, {endpoint, real_dtype(compute_dtype(dtype)), device})
             : linspace(start, stop, count, {endpoint, DType::f64});
  return to(cast(pow(base, powers), dtype), device);
}

Tensor eye(int64_t size, DType dtype, const Device& device) {
  return eye(size, size, 0, dtype, device);
}

Tensor eye(int64_t rows, int64_t columns, int64_t offset, DType dtype, const Device& device) {
  check_not_quantized("eye", dtype);
  Tensor result = zeros({rows, columns}, dtype, device);
  view::fill(diagonal(result, offset), 1);
  return result;
}

Tensor tri(int64_t rows, int64_t columns, int64_t offset, DType dtype, const Device& device) {
  if (Shape{rows, columns}.numel() == 0) return zeros({rows, columns}, dtype, device);
  if (rows + columns > INT32_MAX) {
    fail<UnsupportedError>("tri", "{} rows and {} columns are more than i32 counts", rows, columns);
  }
  const auto first = static_cast<double>(std::clamp(offset, -rows, columns));
  const Tensor last_kept = arange(first, first + static_cast<double>(rows), 1, DType::i32, device);
  return compare_columns("tri", Formula::less_equal, last_kept, columns, dtype);
}

Tensor one_hot(const Tensor& indices, int64_t classes, DType dtype) {
  if (!is_integer(indices.dtype())) {
    fail<ArgumentError>("one_hot", "indices must be integers, but are {}", describe(indices));
  }
  if (classes < -1 || (classes == -1 && indices.numel() == 0)) {
    fail<ArgumentError>("one_hot", "{} classes do not suit indices of shape {}", classes,
                        indices.shape());
  }
  if (classes == -1) {
    classes = static_cast<int64_t>(std::clamp(max(indices).item<double>() + 1, 0.0, 0x1p62));
  }
  const Tensor keys =
      checked_indices("one_hot", indices, classes, indices.device(), NegativeIndices::refused);
  Shape shape = indices.shape();
  shape.push_back(classes);
  return reshape(compare_columns("one_hot", Formula::equal, keys, classes, dtype), shape);
}

std::vector<Tensor> meshgrid(const std::vector<Tensor>& vectors, GridIndexing indexing,
                             bool sparse) {
  const bool swaps = indexing == GridIndexing::xy && vectors.size() > 1;
  Shape ones;
  Shape grid;
  for (const Tensor& vector : vectors) {
    check_device("meshgrid", vectors.front(), vector);
    ones.push_back(1);
    grid.push_back(vector.numel());
  }
  if (swaps) std::swap(grid[0], grid[1]);
  Tensors results;
  for (int i = 0; i < grid.rank(); ++i) {
    Shape line = ones;
    line[swaps && i < 2 ? 1 - i : i] = vectors[i].numel();
    const Tensor along = reshape(vectors[i], line);
    results.push_back(sparse ? along : broadcast_to(along, grid));
  }
  return results;
}

Tensor triu_indices(int64_t rows, int64_t columns, int64_t offset, const Device& device) {
  return triangle_indices("triu_indices", rows, columns, offset, true, device);
}

Tensor tril_indices(int64_t rows, int64_t columns, int64_t offset, const Device& device) {
  return triangle_indices("tril_indices", rows, columns, offset, false, device);
}

}  // namespace weft
