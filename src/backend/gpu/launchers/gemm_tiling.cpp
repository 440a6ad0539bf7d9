#include "backend/gpu/launchers/gemm_tiling.h"

#include "backend/gpu/launchers/common.h"

namespace weft::gpu {
namespace {

constexpr GemmTiling register_tilings[] = {
    {128, 128, 16, 2}, {128, 128, 16, 1}, {64, 64, 32, 2}, {64, 64, 32, 1}};

// The short ones are for a batch of decoded tokens, which is bound by reading b. They are narrow so
// that four workgroups share a multiprocessor's memory.
constexpr GemmTiling matrix_tilings[] = {{16, 64, 64, 1, 1, 4, 1},   {32, 64, 64, 1, 1, 4, 1},
                                         {128, 128, 64, 1, 2, 4, 1}, {128, 128, 32, 1, 2, 2, 1},
                                         {64, 64, 128, 1, 2, 2, 2},  {64, 64, 64, 1, 2, 2, 2}};

// Fragments of 8 are a software adapter's, where each one in the source is slow to compile.
constexpr GemmTiling small_fragment_tilings[] = {{32, 32, 32, 1, 2, 2, 2}};

std::span<const GemmTiling> table_for(int fragment) {
  if (fragment == 0) return register_tilings;
  if (fragment == 8) return small_fragment_tilings;
  return matrix_tilings;
}

int64_t workgroup_bytes(const GemmTiling& tiling, int fragment) {
  if (!tiling.uses_matrices()) return 4 * (tiling.m + tiling.n) * tiling.k * tiling.stages;
  const auto tile = [&](int64_t side) {
    return 2 * (side * tiling.k + 8 * std::max<int64_t>(side, tiling.k));
  };
  const int64_t results =
      tiling.warps_m * tiling.warps_n * fragment * (tiling.piece * fragment + 4);
  return tile(tiling.m) + std::max(tile(tiling.n), 4 * results);
}

/// In units of one result's step along K. Fitted to timings on an H200.
double estimated_time(const GemmTiling& tiling, const Shape& out, int64_t k) {
  constexpr double steps_to_start_and_finish = 200;
  constexpr double steps_to_add_a_partial = 64;
  constexpr double time_to_dispatch = 2.5e6;
  const double area = tiling.m * tiling.n;
  const double efficiency = area >= 128 * 128 ? 1 : 0.6;
  const int64_t groups =
      out[0] * ceil_div(out[1], tiling.m) * ceil_div(out[2], tiling.n) * tiling.splits;
  const auto waves = static_cast<double>(ceil_div(groups, groups_to_fill_gpu));
  const auto steps = static_cast<double>(ceil_div(k, tiling.splits));
  const double time = waves * (steps + steps_to_start_and_finish) * area / efficiency;
  return tiling.splits == 1 ? time
                            : time + waves * steps_to_add_a_partial * area + time_to_dispatch;
}

}  // namespace

std::vector<GemmTiling> gemm_tilings(const Capabilities& capabilities, bool matrices) {
  std::vector<GemmTiling> fitting;
  for (const GemmTiling& tiling : table_for(matrices ? capabilities.fragment_side() : 0)) {
    if (workgroup_bytes(tiling, capabilities.fragment_side()) <=
            capabilities.limits().workgroup_bytes &&
        tiling.warps_m * tiling.warps_n * capabilities.adapter.subgroup_max <=
            capabilities.limits().workgroup_threads) {
      fitting.push_back(tiling);
    }
  }
  return fitting;
}

GemmTiling choose_gemm_tiling(const Capabilities& capabilities, const MatmulArgs& args) {
  // f16 holds every 8-bit float exactly.
  const auto fits_half = [](const Tensor& x) {
    return x.dtype() == DType::f16 || byte_size(x.dtype()) == 1;
  };
  const bool matrices = capabilities.fragment_side() != 0 &&
                        (args.b.dtype() == DType::f16 || is_quantized(args.b.dtype()) ||
                         (fits_half(args.a) && fits_half(args.b)));
  const Shape sums = {args.b.size(0), args.a.size(1), args.b.size(2)};
  const int64_t k = args.a.size(2);
  // A longer run would lose accuracy, and pass lavapipe's limit on a thread's loops.
  const int64_t least_splits = ceil_div(k, 65536);
  const int64_t most_splits = std::max(std::min<int64_t>(k / 512, 32), least_splits);
  GemmTiling best{};
  double best_time = 0;
  for (GemmTiling tiling : gemm_tilings(capabilities, matrices)) {
    if (tiling.m < tiling.n) {
      if (tiling.m < sums[1]) continue;
      const int64_t tiles = sums[0] * ceil_div(sums[2], tiling.n);
      const int64_t splits = std::min(4 * groups_to_fill_gpu / tiles, k / 256);
      tiling.splits = static_cast<int>(std::max(splits, least_splits));
      return tiling;
    }
    for (tiling.splits = static_cast<int>(least_splits); tiling.splits <= most_splits;
         ++tiling.splits) {
      const double time = estimated_time(tiling, sums, k);
      if (best.m != 0 && time >= best_time) continue;
      best = tiling;
      best_time = time;
    }
  }
  return best;
}

}  // namespace weft::gpu
