#include "backend/gpu/launchers/gemm_tiling.h"

#include "backend/gpu/launchers/common.h"

namespace weft::gpu {
namespace {

constexpr GemmTiling register_tilings[] = {
    {128, 128, 16, 2}, {128, 128, 16, 1}, {64, 64, 32, 2}, {64, 64, 32, 1}};

constexpr GemmTiling matrix_tilings[] = {
    {128, 128, 32, 2, 2, 2, 1}, {128, 128, 32, 1, 2, 2, 2}, {64, 64, 64, 1, 2, 2, 2}};

// Fragments of 8 are a software adapter's, where each one in the source is slow to compile.
constexpr GemmTiling small_fragment_tilings[] = {{32, 32, 16, 2, 2, 2, 2}};

std::span<const GemmTiling> table_for(int fragment) {
  if (fragment == 0) return register_tilings;
  if (fragment == 8) return small_fragment_tilings;
  return matrix_tilings;
}

int64_t workgroup_bytes(const GemmTiling& tiling, int fragment) {
  const int64_t sides = tiling.m + tiling.n;
  if (!tiling.uses_matrices()) return 4 * sides * tiling.k * tiling.stages;
  const int64_t padding = 8 * (std::max(tiling.m, tiling.k) + std::max(tiling.n, tiling.k));
  const int64_t results =
      tiling.warps_m * tiling.warps_n * fragment * (tiling.piece * fragment + 4);
  return 2 * (sides * tiling.k + padding) * tiling.stages + 4 * results;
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
  const bool matrices = capabilities.fragment_side() != 0 && args.b.dtype() == DType::f16;
  const int64_t k = args.a.size(2);
  GemmTiling chosen{};
  for (const GemmTiling& tiling : gemm_tilings(capabilities, matrices)) {
    if (tiling.m == chosen.m && tiling.n == chosen.n) continue;
    chosen = tiling;
    const int64_t tiles = args.out.size(0) * ceil_div(args.out.size(1), tiling.m) *
                          ceil_div(args.out.size(2), tiling.n);
    // A split costs a pass over the partial results, so each must have a long run of K.
    chosen.splits = static_cast<int>(
        std::clamp<int64_t>(2 * groups_to_fill_gpu / tiles, 1, std::max<int64_t>(k / 1024, 1)));
    if (tiles * chosen.splits >= groups_to_fill_gpu) break;
  }
  return chosen;
}

}  // namespace weft::gpu
