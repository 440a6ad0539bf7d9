// The shipped table of tile shapes for matrix products, and the choice among them.
#pragma once

#include <vector>

#include "backend/gpu/runtime/context.h"

namespace weft::gpu {

struct GemmTiling {
  int m, n, k;  ///< the tile, and its step along K
  /// Subgroups down and across the tile; 0 for the register-tiled kernel.
  int warps_m = 0, warps_n = 0;
  int piece = 1;      ///< fragments that a subgroup writes out at once
  int threads = 256;  ///< of the register-tiled kernel
  int splits = 1;     ///< workgroups that share the K of one tile

  bool uses_matrices() const { return warps_m != 0; }
  std::string name() const;
  bool operator==(const GemmTiling&) const = default;
};

/// The tilings that fit the adapter.
std::vector<GemmTiling> gemm_tilings(const Capabilities& capabilities, bool matrices);

GemmTiling choose_gemm_tiling(const Capabilities& capabilities, const MatmulArgs& args);

/// What tune() tries: each of gemm_tilings(), with some cuts along K.
std::vector<GemmTiling> gemm_tilings_to_try(const Capabilities& capabilities,
                                            const MatmulArgs& args);

/// A product with a given tiling and no norm.
void gemm(Context& context, MatmulArgs args, const GemmTiling& tiling);

}  // namespace weft::gpu
