#include "backend/gpu/launchers/attention_tiling.h"

#include <array>
#include <utility>

#include "backend/gpu/launchers/common.h"
#include "core/fail.h"

namespace weft::gpu {
namespace {

/// Whether the queries are so many that the length of one workgroup's work does not show.
bool has_many_tiles(const AttentionArgs& args) {
  return args.q.size(0) * args.q.size(2) * ceil_div(args.q.size(1), 64) > 2 * groups_to_fill_gpu;
}

/// The preferred one comes first.
std::vector<AttentionTiling> tilings_in_registers(const Capabilities& capabilities,
                                                  const AttentionArgs& args) {
  const int64_t row_quads = ceil_div(args.q.size(3), 4);
  std::array row_counts = {32, 64, 16};
  if (has_many_tiles(args)) row_counts = {64, 32, 16};
  // With more than two quads of a row each, the lanes of the backward pass run out of registers.
  const int most_lanes = row_quads <= 8 ? 4 : row_quads <= 16 ? 8 : 16;

  std::vector<AttentionTiling> all;
  for (int lanes = most_lanes; lanes >= 4; lanes /= 2) {
    const bool shuffles = lanes <= capabilities.shuffle_width();
    for (const int rows : row_counts) {
      // Without shuffles, lanes trade through workgroup memory, which leaves less for the block.
      const int block = std::max(lanes, rows / (shuffles ? 2 : 4));
      const int64_t traded = shuffles ? 0 : (lanes - 1) * (rows / 4 * lanes);
      const int64_t bytes = 16 * (2 * round_up(row_quads, lanes) * block + traded);
      if (bytes <= capabilities.limits().workgroup_bytes) all.push_back({rows, block, lanes});
    }
  }
  return all;
}

int64_t matrix_kernel_bytes(const AttentionTiling& tiling, AttentionPass pass, int64_t depth) {
  const int64_t rows = tiling.rows, block = tiling.block;
  const int64_t longer = std::max(rows, block);
  return 4 * block * (depth + 8) +
         (pass == AttentionPass::forward ? 1 : 2) * (4 * rows * block + 16 * longer) +
         (pass == AttentionPass::by_keys ? 2 : 1) * (2 * rows * block + 16 * longer) + 2048;
}

/// The preferred one comes first.
std::vector<AttentionTiling> tilings_on_matrices(const Capabilities& capabilities,
                                                 const AttentionArgs& args, AttentionPass pass) {
  const int64_t depth = args.q.size(3);
  const int fragment = capabilities.fragment_side();
  const auto subgroup = static_cast<int>(capabilities.adapter.subgroup_max);
  const bool is_f16 = args.k.dtype() == DType::f16 && args.v.dtype() == DType::f16;
  if (!is_f16 || fragment == 0 || depth % fragment != 0 || depth > 128 || subgroup < fragment) {
    return {};
  }
  // Short blocks let several workgroups share a multiprocessor, if there are that many.
  std::array blocks = {32, 16, 64};
  if (has_many_tiles(args)) blocks = {16, 32, 64};
  // Fragments of 8 are a software adapter's, where each one in the source is slow to compile.
  if (fragment == 8) blocks = {8, 16, 32};

  std::vector<AttentionTiling> all;
  for (const int warps : {4, 2, 8}) {
    for (const int block : blocks) {
      const AttentionTiling tiling = {warps * fragment, block, 0, warps};
      // Each thread takes eight scores of a row at a time.
      if (matrix_kernel_bytes(tiling, pass, depth) <= capabilities.limits().workgroup_bytes &&
          std::cmp_less_equal(warps * subgroup, capabilities.limits().workgroup_threads) &&
          block * fragment >= 8 * subgroup) {
        all.push_back(tiling);
      }
    }
  }
  return all;
}

}  // namespace

std::string AttentionTiling::name() const {
  return message("{} rows by {}{}", rows, block, warps == 0 ? message(", {} lanes", lanes) : "");
}

std::vector<AttentionTiling> attention_tilings(const Capabilities& capabilities,
                                               const AttentionArgs& args, AttentionPass pass) {
  std::vector<AttentionTiling> all = tilings_on_matrices(capabilities, args, pass);
  if (all.empty()) all = tilings_in_registers(capabilities, args);
  return all;
}

AttentionTiling choose_attention_tiling(const Capabilities& capabilities, const AttentionArgs& args,
                                        AttentionPass pass) {
  const std::vector<AttentionTiling> all = attention_tilings(capabilities, args, pass);
  if (all.empty()) {
    fail<UnsupportedError>("attention", "heads of {} are too wide for {}", args.q.size(3),
                           args.q.device().info().id);
  }
  return all.front();
}

}  // namespace weft::gpu
