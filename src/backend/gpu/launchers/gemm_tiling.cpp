#include "backend/gpu/launchers/gemm_tiling.h"

#include "backend/gpu/launchers/common.h"
#include "core/fail.h"

namespace weft::gpu {
namespace {

/// A tiling, and the microseconds that one wave of its workgroups takes. Fitted on an H200.
struct TimedTiling {
  GemmTiling tiling;
  int resident = 1;       ///< workgroups on one multiprocessor
  double a_thousand = 1;  ///< for each 1,000 of K
  double to_finish = 0;
  bool only_plain = false;  ///< not for edges or quantized weights, where these times fail
};

constexpr TimedTiling register_tilings[] = {
    {{128, 128, 16}, 2, 178, 6},
    {{.m = 128, .n = 64, .k = 16, .threads = 128}, 3, 137, 5},
    {{.m = 64, .n = 64, .k = 16, .threads = 128}, 3, 76, 3}};

// For a batch of decoded tokens, which is bound by reading b. They are narrow so that four
// workgroups share a multiprocessor's memory.
constexpr GemmTiling short_matrix_tilings[] = {{16, 64, 64, 1, 4, 1}, {32, 64, 64, 1, 4, 1}};

constexpr TimedTiling matrix_tilings[] = {
    {{128, 256, 32, 2, 4, 4}, 1, 27.8, 5.9},    {{128, 192, 64, 4, 2, 2}, 1, 19.5, 5.6, true},
    {{128, 128, 64, 2, 4, 2}, 1, 14.7, 4.2},    {{128, 128, 32, 2, 2, 2}, 2, 29.0, 5.1},
    {{128, 96, 64, 4, 2, 1}, 1, 13.2, 3.7},     {{64, 64, 64, 2, 2, 2}, 2, 11.8, 2.6},
    {{64, 48, 128, 4, 3, 1}, 1, 6.2, 2.3, true}};

// Fragments of 8 are a software adapter's, where each one in the source is slow to compile.
constexpr TimedTiling small_fragment_tilings[] = {{{32, 32, 32, 2, 2, 2}}};

// For tune() alone.
constexpr GemmTiling more_register_tilings[] = {
    {128, 128, 8}, {.m = 128, .n = 128, .k = 16, .threads = 128}, {64, 64, 32}};
constexpr GemmTiling more_matrix_tilings[] = {
    {256, 128, 32, 4, 2, 4}, {128, 192, 32, 4, 2, 2}, {128, 64, 64, 4, 2, 2},
    {64, 128, 64, 2, 4, 2},  {64, 96, 64, 2, 2, 1},   {64, 48, 64, 4, 1, 1},
    {64, 48, 128, 4, 1, 1},  {64, 64, 32, 2, 2, 2},   {32, 32, 64, 2, 2, 1}};

std::span<const TimedTiling> table_for(int fragment) {
  if (fragment == 0) return register_tilings;
  if (fragment == 8) return small_fragment_tilings;
  return matrix_tilings;
}

int64_t workgroup_bytes(const GemmTiling& tiling, int fragment) {
  constexpr int64_t skew = 32;  // floats that float_tile.wgsl adds to each operand
  if (!tiling.uses_matrices()) return 4 * ((tiling.m + tiling.n) * tiling.k + 2 * skew);
  const auto tile = [&](int64_t side) {
    return 2 * (side * tiling.k + 8 * std::max<int64_t>(side, tiling.k));
  };
  const int64_t results =
      tiling.warps_m * tiling.warps_n * fragment * (tiling.piece * fragment + 4);
  return std::max(tile(tiling.m) + tile(tiling.n), 4 * results);
}

bool fits(const GemmTiling& tiling, const Capabilities& capabilities) {
  const int64_t subgroup = capabilities.adapter.subgroup_max;
  const int fragment = capabilities.fragment_side();
  if (workgroup_bytes(tiling, fragment) > capabilities.limits().workgroup_bytes) return false;
  if (!tiling.uses_matrices()) return true;
  constexpr int64_t sums_in_registers = 128;
  const int64_t threads = subgroup * tiling.warps_m * tiling.warps_n;
  // A subgroup's threads write whole rows of a piece.
  return threads <= capabilities.limits().workgroup_threads &&
         int64_t{tiling.m} * tiling.n <= sums_in_registers * threads &&
         tiling.piece * fragment / 4 <= subgroup;
}

int64_t tiles_in(const Shape& out, const GemmTiling& tiling) {
  return out[0] * ceil_div(out[1], tiling.m) * ceil_div(out[2], tiling.n);
}

double estimated_microseconds(const TimedTiling& timed, const Shape& out, int64_t k, int splits) {
  constexpr double share_when_alone = 0.62;
  constexpr double to_dispatch = 3;
  constexpr double to_add_a_million = 1;
  const int64_t groups = tiles_in(out, timed.tiling) * splits;
  const double waves =
      timed.resident > 1 && groups <= groups_to_fill_gpu
          ? share_when_alone
          : static_cast<double>(ceil_div(groups, timed.resident * groups_to_fill_gpu));
  const double time =
      waves * (timed.a_thousand * static_cast<double>(ceil_div(k, splits)) / 1e3 + timed.to_finish);
  if (splits == 1) return time;
  return time + to_dispatch + to_add_a_million * static_cast<double>(splits * out.numel()) / 1e6;
}

/// What the choice of a tiling depends on.
struct ProductSizes {
  ProductSizes(const Capabilities& capabilities, const MatmulArgs& args)
      : sums{args.b.size(0), args.a.size(1), args.b.size(2)}, k(args.a.size(2)) {
    // f16 holds every 8-bit float exactly.
    const auto fits_half = [](const Tensor& x) {
      return x.dtype() == DType::f16 || byte_size(x.dtype()) == 1;
    };
    const bool halves = args.b.dtype() == DType::f16 || is_quantized(args.b.dtype()) ||
                        (fits_half(args.a) && fits_half(args.b));
    fragment = halves ? capabilities.fragment_side() : 0;
  }

  // A longer run would lose accuracy, and pass lavapipe's limit on a thread's loops.
  int least_splits() const { return static_cast<int>(ceil_div(k, 65536)); }

  int most_splits(const GemmTiling& tiling, int64_t shortest_run) const {
    constexpr int64_t most_partials = 16 << 20;
    // Once the tiles alone fill the GPU, partial sums gain too little for their memory.
    if (tiles_in(sums, tiling) >= 2 * groups_to_fill_gpu) return least_splits();
    const int64_t most = std::min({k / shortest_run, most_partials / sums.numel(), int64_t{32}});
    return std::max(static_cast<int>(most), least_splits());
  }

  Shape sums;
  int64_t k;
  int fragment;
};

}  // namespace

std::string GemmTiling::name() const {
  const std::string team = uses_matrices() ? message("{}x{} subgroups", warps_m, warps_n)
                                           : message("{} threads", threads);
  return message("{}x{}x{}, {}{}", m, n, k, team, splits > 1 ? message(", K in {}", splits) : "");
}

std::vector<GemmTiling> gemm_tilings(const Capabilities& capabilities, bool matrices) {
  const int fragment = matrices ? capabilities.fragment_side() : 0;
  std::vector<GemmTiling> all;
  const auto add = [&](const GemmTiling& tiling) {
    if (fits(tiling, capabilities)) all.push_back(tiling);
  };
  for (const TimedTiling& timed : table_for(fragment)) add(timed.tiling);
  if (fragment == 0) std::ranges::for_each(more_register_tilings, add);
  if (fragment == 16) {
    std::ranges::for_each(short_matrix_tilings, add);
    std::ranges::for_each(more_matrix_tilings, add);
  }
  return all;
}

GemmTiling choose_gemm_tiling(const Capabilities& capabilities, const MatmulArgs& args) {
  const ProductSizes sizes(capabilities, args);
  const auto& [sums, k, fragment] = sizes;
  for (GemmTiling tiling : short_matrix_tilings) {
    if (fragment != 16 || tiling.m < sums[1] || !fits(tiling, capabilities)) continue;
    const int64_t splits = std::min(4 * groups_to_fill_gpu / tiles_in(sums, tiling), k / 256);
    tiling.splits = std::max(static_cast<int>(splits), sizes.least_splits());
    return tiling;
  }
  GemmTiling best{};
  double best_time = 0;
  for (const TimedTiling& timed : table_for(fragment)) {
    if (!fits(timed.tiling, capabilities)) continue;
    const bool is_plain = sums[1] % timed.tiling.m == 0 && sums[2] % timed.tiling.n == 0 &&
                          k % timed.tiling.k == 0 && !is_quantized(args.b.dtype());
    if (timed.only_plain && !is_plain) continue;
    const int last = sizes.most_splits(timed.tiling, 512);
    for (int splits = sizes.least_splits(); splits <= last; ++splits) {
      const double time = estimated_microseconds(timed, sums, k, splits);
      if (best.m != 0 && time >= best_time) continue;
      best = timed.tiling;
      best.splits = splits;
      best_time = time;
    }
  }
  return best;
}

std::vector<GemmTiling> gemm_tilings_to_try(const Capabilities& capabilities,
                                            const MatmulArgs& args) {
  const ProductSizes sizes(capabilities, args);
  std::vector<GemmTiling> all;
  for (GemmTiling tiling : gemm_tilings(capabilities, sizes.fragment != 0)) {
    const int last = sizes.most_splits(tiling, 256);
    for (tiling.splits = sizes.least_splits(); tiling.splits <= last;
         tiling.splits += std::max(tiling.splits / 2, 1)) {
      all.push_back(tiling);
    }
  }
  return all;
}

}  // namespace weft::gpu
