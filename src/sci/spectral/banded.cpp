#include "weft/sci/banded.h"

#include <vector>

#include "ops/shared.h"
#include "sci/spectral/operands.h"
#include "weft/ops/complex.h"
#include "weft/ops/creation.h"
#include "weft/ops/reduce.h"

namespace weft::linalg {
namespace {

struct BandSystem {
  std::string_view op;
  Bandwidth width;
  bool definite = false;  // Hermitian and positive definite

  int64_t diagonals() const { return width.lower + 1 + width.upper; }
  BandSystem transposed() const { return {op, {width.upper, width.lower}, definite}; }
};

// The band of aᵀ, whose column i is therefore row i of a. Its unused corners are zero.
Tensor transposed_band(const BandSystem& system, const Tensor& band) {
  const Tensor padded = pad(band, {{system.width.lower, system.width.upper}});
  std::vector<Tensor> rows;
  rows.reserve(system.diagonals());
  for (int64_t row = 0; row < system.diagonals(); ++row) {
    const Tensor diagonal = select(padded, -2, system.diagonals() - 1 - row);
    rows.push_back(slice(diagonal, -1, row, row + band.size(-1)));
  }
  return stack(rows, -2);
}

// x (…, n, k) as (…, n, k, diagonals): the rows that each column of the band meets.
Tensor band_windows(const BandSystem& system, const Tensor& x) {
  return unfold(pad(x, {{system.width.upper, system.width.lower}, {}}), -2, system.diagonals());
}

template <class T>
void solve_bands_in_place(const BandSystem& system, const Tensor& band, const Tensor& x) {
  const lapack_int n = lapack::checked_size(x.size(-2)), count = lapack::checked_size(x.size(-1));
  const lapack_int lower = lapack::checked_size(system.width.lower);
  const lapack_int upper = lapack::checked_size(system.width.upper);
  // Pivoting fills in `lower` more diagonals.
  const Tensor factors =
      lapack::column_major_copy(system.definite ? band : pad(band, {{lower, 0}, {}}), band.dtype());
  const lapack_int step = lapack::checked_size(factors.size(-2));
  std::vector<lapack_int> pivots(n);
  for (int64_t entry = 0; entry < filled_matrices(x); ++entry) {
    T *a = lapack::matrix_at<T>(factors, entry), *b = lapack::matrix_at<T>(x, entry);
    const lapack_int info =
        system.definite
            ? WEFT_DOUBLE_LAPACK(T, pbsv)(LAPACK_COL_MAJOR, 'U', n, upper, count, a, step, b, n)
            : WEFT_DOUBLE_LAPACK(T, gbsv)(LAPACK_COL_MAJOR, n, lower, upper, count, a, step,
                                          pivots.data(), b, n);
    if (lapack::checked_info(system.op, info) == 0) continue;
    fail<LinAlgError>(system.op, "the matrix is {}{}: pivot {} is {}",
                      system.definite ? "not positive definite" : "singular",
                      host::batch_place(x, entry), info, system.definite ? "not positive" : "zero");
  }
}

// Both are on the CPU, with one batch shape and one dtype.
Tensor solve_bands(const BandSystem& system, const Tensor& band, const Tensor& b) {
  if (b.numel() == 0) return clone(b);
  const Tensor x = lapack::column_major_copy(b, b.dtype());
  host::with_double(b.dtype(),
                    [&]<class T>(T) { solve_bands_in_place<T>(system, detach(band), x); });
  const auto backward = [system](ops::Backward& pass) {
    const Tensor of_b = solve_bands(system.transposed(),
                                    conj(transposed_band(system, pass.saved(0))), pass.gradient());
    pass.give(1, of_b);
    if (!pass.wants(0)) return;
    const Tensor terms = band_windows(system, of_b) * unsqueeze(conj(pass.saved(1)), -1);
    pass.give(0, -transpose(sum(terms, -2)));
  };
  const auto tangent = [&](const ops::Tensors& t) {
    const Tensor change = t[1].defined() ? t[1] : zeros_like(x);
    if (!t[0].defined()) return solve_bands(system, band, change);
    const Tensor rows = unsqueeze(transpose(transposed_band(system, t[0])), -2);
    return solve_bands(system, band, change - sum(rows * band_windows(system.transposed(), x), -1));
  };
  return ops::record(x, {system.op, {band, b}, {band, x}, backward, tangent});
}

Tensor checked_band_solve(const BandSystem& system, const Tensor& band, const Tensor& b,
                          const host::Home& home) {
  if (b.rank() == 0 || b.size(b.rank() == 1 ? 0 : -2) != band.size(-1)) {
    fail<ShapeError>(system.op, "b has the shape {}, but the matrix has {} rows", b.shape(),
                     band.size(-1));
  }
  const Tensor columns = b.rank() == 1 ? unsqueeze(b, -1) : b;
  const Shape batch = broadcast_shapes(host::batch_shape(band), host::batch_shape(columns));
  const auto spread = [&](const Tensor& x) {
    Shape shape = batch;
    shape.push_back(x.size(-2));
    shape.push_back(x.size(-1));
    return broadcast_to(host::fetch_finite(system.op, x, home.dtype()), shape);
  };
  const Tensor x = solve_bands(system, spread(band), spread(columns));
  return home(b.rank() == 1 ? squeeze(x, -1) : x);
}

void check_beside_diagonal(std::string_view op, const Tensor& middle, const Tensor& beside) {
  Shape expected = middle.shape();
  if (middle.rank() > 0) expected[-1] = std::max<int64_t>(expected[-1] - 1, 0);
  if (middle.rank() == 0 || beside.shape() != expected) {
    fail<ShapeError>(op, "expected diagonals of n and n - 1 entries, but the shapes are {} and {}",
                     middle.shape(), beside.shape());
  }
  ops::check_device(op, middle, beside);
}

// stevr's choice of eigenvalues.
struct TridiagonalRange {
  char kind = 'A';
  double low = 0, high = 0;
  int64_t first = 0, last;

  TridiagonalRange(std::string_view op, const Tensor& middle, const TridiagonalOptions& options)
      : last(middle.size(-1) - 1) {
    if (options.places) {
      kind = 'I';
      std::tie(first, last) = *options.places;
      if (options.interval || first < 0 || last < first || last >= middle.size(-1)) {
        fail<ArgumentError>(op, "cannot select eigenvalues {} to {} of {}{}", first, last,
                            middle.size(-1), options.interval ? " and an interval too" : "");
      }
    } else if (options.interval) {
      kind = 'V';
      std::tie(low, high) = *options.interval;
      if (!(low < high)) fail<ArgumentError>(op, "the interval ({}, {}] is empty", low, high);
      if (middle.rank() > 1) fail<ShapeError>(op, "an interval takes one matrix, and no batch");
    }
  }
};

}  // namespace

Tensor solve_banded(Bandwidth width, const Tensor& band, const Tensor& b) {
  const BandSystem system{"solve_banded", width};
  if (width.lower < 0 || width.upper < 0 || band.rank() < 2 ||
      band.size(-2) - 1 - width.lower != width.upper) {
    fail<ShapeError>(system.op, "a band of shape {} does not have {} lower and {} upper diagonals",
                     band.shape(), width.lower, width.upper);
  }
  return checked_band_solve(system, band, b, host::Home(system.op, band, b));
}

Tensor solveh_banded(const Tensor& band, const Tensor& b, Triangle triangle) {
  constexpr std::string_view op = "solveh_banded";
  if (band.rank() < 2 || band.size(-2) == 0) {
    fail<ShapeError>(op, "expected a band (…, diagonals, n), but the shape is {}", band.shape());
  }
  const host::Home home(op, band, b);
  const int64_t side = band.size(-2) - 1;
  const bool is_upper = triangle == Triangle::upper;
  const Tensor given = host::fetch(band, home.dtype());
  const BandSystem half{op, is_upper ? Bandwidth{0, side} : Bandwidth{side, 0}};
  const Tensor mirrored = conj(transposed_band(half, given));
  const Tensor &upper = is_upper ? given : mirrored, &lower = is_upper ? mirrored : given;
  const Tensor whole =
      concat({slice(upper, -2, 0, side), real(slice(upper, -2, side)), slice(lower, -2, 1)}, -2);
  return checked_band_solve({op, {side, side}, true}, whole, b, home);
}

Tensor solve_tridiagonal(const Tensor& below, const Tensor& middle, const Tensor& above,
                         const Tensor& b) {
  const BandSystem system{"solve_tridiagonal", {1, 1}};
  check_beside_diagonal(system.op, middle, below);
  check_beside_diagonal(system.op, middle, above);
  const int64_t gap = middle.size(-1) - above.size(-1);
  const Tensor band = stack({pad(above, {{gap, 0}}), middle, pad(below, {{0, gap}})}, -2);
  return checked_band_solve(system, band, b, host::Home(system.op, band, b));
}

EighResult eigh_tridiagonal(const Tensor& middle, const Tensor& beside,
                            const TridiagonalOptions& options) {
  constexpr std::string_view op = "eigh_tridiagonal";
  check_beside_diagonal(op, middle, beside);
  const host::Home home(op, middle, beside);
  if (is_complex(home.dtype())) {
    fail<UnsupportedError>(op, "the diagonals must be real, not {}", home.dtype());
  }
  const auto copy_of = [&](const Tensor& x) {  // with a spare entry, which stevr may use
    host::refuse_tracked(op, x);
    return clone(pad(host::fetch_finite(op, x, DType::f64), {{0, 1}}));
  };
  const Tensor d = copy_of(middle), e = copy_of(beside);
  const TridiagonalRange range(op, middle, options);
  const lapack_int n = lapack::checked_size(middle.size(-1));
  auto found = static_cast<lapack_int>(range.last - range.first + 1);
  const Tensor values = Tensor::empty(middle.shape(), DType::f64);
  Shape shape = middle.shape();
  shape.push_back(options.vectors ? found : 1);
  const Tensor vectors = lapack::empty_column_major(shape, DType::f64);
  std::vector<lapack_int> supports(2 * int64_t{n});
  for (int64_t entry = 0; entry < filled_matrices(vectors); ++entry) {
    const auto row = [&](const Tensor& x) { return host_pointer<double>(x) + entry * x.size(-1); };
    const lapack_int info =
        LAPACKE_dstevr(LAPACK_COL_MAJOR, options.vectors ? 'V' : 'N', range.kind, n, row(d), row(e),
                       range.low, range.high, range.first + 1, range.last + 1, 0, &found,
                       row(values), lapack::matrix_at<double>(vectors, entry), n, supports.data());
    check_iteration(op, info, vectors, entry);
  }
  return {home(slice(values, -1, 0, found)),
          options.vectors ? home(slice(vectors, -1, 0, found)) : Tensor()};
}

}  // namespace weft::linalg
