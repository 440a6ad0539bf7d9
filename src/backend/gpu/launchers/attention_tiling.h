// The tiles of flash attention, and the choice among them.
#pragma once

#include <string>
#include <vector>

#include "backend/gpu/runtime/capabilities.h"
#include "core/kernel_args.h"

namespace weft::gpu {

enum class AttentionPass { forward, by_queries, by_keys };

/// A workgroup keeps `rows` rows, and streams past them in blocks.
struct AttentionTiling {
  int rows, block;
  int lanes = 0;  ///< threads that share four rows in the register kernels
  int warps = 0;  ///< 0 for the register kernels

  std::string name() const;
  bool operator==(const AttentionTiling&) const = default;
};

/// Those that fit the adapter and the heads: on matrix units if any do, and else in registers.
std::vector<AttentionTiling> attention_tilings(const Capabilities& capabilities,
                                               const AttentionArgs& args, AttentionPass pass);

/// Throws UnsupportedError if none fits.
AttentionTiling choose_attention_tiling(const Capabilities& capabilities, const AttentionArgs& args,
                                        AttentionPass pass);

}  // namespace weft::gpu
