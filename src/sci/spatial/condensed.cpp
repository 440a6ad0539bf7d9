// Between symmetric matrices and the lists of their entries above the diagonal.
#include "sci/spatial/condensed.h"

#include <algorithm>
#include <cmath>

#include "core/rounding.h"
#include "ops/shared.h"
#include "weft/ops/creation.h"
#include "weft/ops/diagonals.h"
#include "weft/ops/index.h"
#include "weft/ops/order.h"
#include "weft/ops/reduce.h"
#include "weft/sci/distance.h"

namespace weft::spatial {
namespace {

/// On the CPU a copy for each row is several times faster than a gather, but autograd would make
/// each one's gradient as large as the whole.
bool goes_row_by_row(const Tensor& x) { return x.device().is_cpu() && !ops::any_tracked(x); }

Tensor square_by_rows(const Tensor& condensed, int64_t n) {
  Shape shape = condensed.shape();
  shape[-1] = n;
  shape.push_back(n);
  Tensor square = zeros(shape, condensed.dtype());
  for (int64_t i = 0, start = 0; i + 1 < n; start += n - ++i) {
    const Tensor entries = view::narrow(condensed, -1, start, n - i - 1);
    for (const int axis : {-2, -1}) {
      view::copy(entries, slice(view::select(square, axis, i), -1, i + 1));
    }
  }
  return square;
}

/// The entries of (…, rows, columns) on and above the diagonal, where rows ≤ columns.
Tensor upper_entries(const Tensor& strip) {
  const int64_t rows = strip.size(-2);
  const int64_t columns = strip.size(-1);
  if (goes_row_by_row(strip)) {
    std::vector<Tensor> tails(rows);
    for (int64_t row = 0; row < rows; ++row) tails[row] = slice(select(strip, -2, row), -1, row);
    return concat(tails, -1);
  }
  // From one entry to the next is a step of 1, and i more at the start of row i.
  std::vector<int32_t> starts;
  std::vector<int32_t> jumps;
  int64_t count = 0;
  for (int64_t row = 0; row < rows; count += columns - row++) {
    starts.push_back(static_cast<int32_t>(count));
    jumps.push_back(static_cast<int32_t>(row == 0 ? 0 : row + 1));
  }
  const Tensor steps = ones({count}, DType::i32, strip.device());
  assign_at(steps, {Tensor::from(starts, {rows})}, Tensor::from(jumps, {rows}, strip.device()));
  return take(flatten(strip, -2), cumsum(steps), -1);
}

}  // namespace

Tensor condense_strips(int64_t n, const std::function<Tensor(int64_t, int64_t)>& strip) {
  if (n < 2) return flatten(strip(0, 0), -2);
  constexpr int64_t strip_entries = 1 << 22;
  std::vector<Tensor> pieces;
  for (int64_t top = 0; top < n - 1;) {
    const int64_t bottom = std::min(top + ceil_div(strip_entries, n - top), n - 1);
    pieces.push_back(upper_entries(strip(top, bottom)));
    top = bottom;
  }
  return pieces.size() == 1 ? pieces[0] : concat(pieces, -1);
}

Tensor to_condensed(const Tensor& square) {
  ops::check_not_quantized("squareform", square.dtype());
  if (square.rank() < 2 || square.size(-1) != square.size(-2)) {
    fail<ShapeError>("squareform", "{} is not the shape of a square matrix", square.shape());
  }
  return condense_strips(square.size(-1), [&](int64_t top, int64_t bottom) {
    return slice(slice(square, -2, top, bottom), -1, top + 1);
  });
}

Tensor to_square(const Tensor& condensed) {
  ops::check_not_quantized("squareform", condensed.dtype());
  const int64_t count = condensed.size(ops::checked_axis("squareform", condensed.shape(), -1));
  const int64_t n = std::llround(0.5 + std::sqrt(0.25 + 2 * static_cast<double>(count)));
  if (n * (n - 1) / 2 != count) {
    fail<ShapeError>("squareform", "{} entries are not n (n - 1) / 2 for any n", count);
  }
  if (goes_row_by_row(condensed)) return square_by_rows(condensed, n);
  if (count > INT32_MAX)
    fail<UnsupportedError>("squareform", "{} entries are more than i32 counts", count);
  if (count == 0) return pad(unsqueeze(condensed, -1), {{0, 1}, {0, 0}});
  // Entry (i, j) above the diagonal is number origins[i] + j.
  std::vector<int32_t> origins(n);
  for (int64_t i = 0; i < n; ++i) origins[i] = static_cast<int32_t>(i * n - (i + 1) * (i + 2) / 2);
  const Tensor across = arange(n, DType::i32, condensed.device());
  const Tensor origin = Tensor::from(origins, {n}, condensed.device());
  const Tensor down = unsqueeze(across, 1);
  const Tensor places = where(down < across, unsqueeze(origin, 1) + across, origin + down);
  return where(down == across, zeros({}, condensed.dtype(), condensed.device()),
               take(condensed, places, -1));
}

Tensor squareform(const Tensor& x, bool checks) {
  if (x.rank() == 1) return to_square(x);
  if (x.rank() != 2)
    fail<ShapeError>("squareform", "{} is not a vector's or a matrix's shape", x.shape());
  Tensor condensed = to_condensed(x);
  if (checks && sum(x != transpose(x)).item<int64_t>() != 0) {
    fail<ArgumentError>("squareform", "the matrix must be symmetric");
  }
  if (checks && sum(diagonal(x) != 0).item<int64_t>() != 0) {
    fail<ArgumentError>("squareform", "the matrix's diagonal must be zero");
  }
  return condensed;
}

}  // namespace weft::spatial
