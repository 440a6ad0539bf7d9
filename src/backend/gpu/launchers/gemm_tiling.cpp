#include "backend/gpu/launchers/gemm_tiling.h"

#include "backend/gpu/launchers/common.h"

namespace weft::gpu {
namespace {

/// A tiling, and the microseconds that one wave of its workgroups takes. Fitted on an H200.
struct TimedTiling {
  GemmTiling tiling;
  int resident = 1;       ///< workgroups on one multiprocessor
  double a_thousand = 1;  ///< for each 1,000 of K
  double to_finish = 0;
};

constexpr TimedTiling register_tilings[] = {
    {{128, 128, 32}, 1, 97, 4},
    {{.m = 128, .n = 128, .k = 16, .threads = 128}, 2, 187, 6},
    {{128, 128, 16}, 1, 101, 4},
    {{64, 64, 32}, 1, 40, 2}};

// For a batch of decoded tokens, which is bound by reading b. They are narrow so that four
// workgroups share a multiprocessor's memory.
constexpr GemmTiling short_matrix_tilings[] = {{16, 64, 64, 1, 4, 1}, {32, 64, 64, 1, 4, 1}};

constexpr TimedTiling matrix_tilings[] = {{{128, 256, 32, 2, 4, 4}, 1, 27.8, 5.9},
                                          {{128, 128, 64, 2, 4, 2}, 1, 14.7, 4.2},
                                          {{128, 128, 32, 2, 2, 2}, 2, 29.0, 5.1},
                                          {{128, 96, 64, 4, 2, 1}, 1, 13.2, 3.7},
                                          {{64, 64, 64, 2, 2, 2}, 2, 11.8, 2.6}};

// Fragments of 8 are a software adapter's, where each one in the source is slow to compile.
constexpr TimedTiling small_fragment_tilings[] = {{{32, 32, 32, 2, 2, 2}}};

std::span<const TimedTiling> table_for(int fragment) {
  if (fragment == 0) return register_tilings;
  if (fragment == 8) return small_fragment_tilings;
  return matrix_tilings;
}

int64_t workgroup_bytes(const GemmTiling& tiling, int fragment) {
  if (!tiling.uses_matrices()) return 4 * (tiling.m + tiling.n) * tiling.k;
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
  // A subgroup's threads write whole rows of a piece.
  return workgroup_bytes(tiling, fragment) <= capabilities.limits().workgroup_bytes &&
         tiling.warps_m * tiling.warps_n * subgroup <= capabilities.limits().workgroup_threads &&
         (!tiling.uses_matrices() || tiling.piece * fragment / 4 <= subgroup);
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

}  // namespace

std::vector<GemmTiling> gemm_tilings(const Capabilities& capabilities, bool matrices) {
  const int fragment = matrices ? capabilities.fragment_side() : 0;
  std::vector<GemmTiling> all;
  if (fragment == 16) all.assign(std::begin(short_matrix_tilings), std::end(short_matrix_tilings));
  for (const TimedTiling& timed : table_for(fragment)) all.push_back(timed.tiling);
  std::erase_if(all, [&](const GemmTiling& tiling) { return !fits(tiling, capabilities); });
  return all;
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
  constexpr int64_t most_partials = 16 << 20;
  const int64_t most_splits =
      std::max(std::min({k / 512, most_partials / sums.numel(), int64_t{32}}), least_splits);
  const int fragment = matrices ? capabilities.fragment_side() : 0;
  for (GemmTiling tiling : short_matrix_tilings) {
    if (fragment != 16 || tiling.m < sums[1] || !fits(tiling, capabilities)) continue;
    const int64_t splits = std::min(4 * groups_to_fill_gpu / tiles_in(sums, tiling), k / 256);
    tiling.splits = static_cast<int>(std::max(splits, least_splits));
    return tiling;
  }
  GemmTiling best{};
  double best_time = 0;
  for (const TimedTiling& timed : table_for(fragment)) {
    if (!fits(timed.tiling, capabilities)) continue;
    // Once the tiles alone fill the GPU, partial sums gain too little for their memory.
    const bool fills_gpu = tiles_in(sums, timed.tiling) >= 2 * groups_to_fill_gpu;
    const int64_t last = fills_gpu ? least_splits : most_splits;
    for (auto splits = static_cast<int>(least_splits); splits <= last; ++splits) {
      const double time = estimated_microseconds(timed, sums, k, splits);
      if (best.m != 0 && time >= best_time) continue;
      best = timed.tiling;
      best.splits = splits;
      best_time = time;
    }
  }
  return best;
}

}  // namespace weft::gpu
