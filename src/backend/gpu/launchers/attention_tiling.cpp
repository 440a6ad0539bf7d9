#include "backend/gpu/launchers/attention_tiling.h"

#include <array>
#include <utility>

#include "backend/gpu/launchers/common.h"
#include "core/fail.h"

namespace weft::gpu {
namespace {

/// How many times over the queries fill the GPU, in tiles of 64. With few, the time is that of the
/// longest workgroup.
int64_t waves_of(const AttentionArgs& args) {
  return ceil_div(args.q.size(0) * args.q.size(2) * ceil_div(args.q.size(1), 64),
                  groups_to_fill_gpu);
}

/// The preferred one comes first.
std::vector<AttentionTiling> tilings_in_registers(const Capabilities& capabilities,
                                                  const AttentionArgs& args) {
  const int64_t row_quads = ceil_div(args.q.size(3), 4);
  std::array row_counts = {32, 64, 16};
  if (waves_of(args) > 2) row_counts = {64, 32, 16};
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

/// In fragments: the rows, the subgroups that share each, and the block.
struct MatrixShape {
  int down, abreast, across;
};

/// In order of preference on an H200.
std::vector<MatrixShape> shapes_on_matrices(const AttentionArgs& args, AttentionPass pass) {
  const bool forward = pass == AttentionPass::forward;
  const int64_t waves = waves_of(args);
  std::vector<MatrixShape> shapes;
  if (waves == 1 && forward) shapes.push_back({2, 4, 4});
  if (waves == 1) shapes.push_back({2, 2, 2});
  if (waves <= 2 || forward) shapes.push_back({4, 2, 2});
  if (waves > 2 && pass == AttentionPass::by_queries) shapes.push_back({2, 1, 1});
  // Short blocks let several workgroups share a multiprocessor.
  shapes.insert(shapes.end(), {{4, 1, 1},
                               {4, 1, 2},
                               {2, 1, 1},
                               {2, 1, 2},
                               {4, 2, 2},
                               {2, 2, 2},
                               {2, 2, 4},
                               {2, 4, 4},
                               {4, 4, 4}});
  return shapes;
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
  std::vector<AttentionTiling> all;
  for (const auto& [down, abreast, across] : shapes_on_matrices(args, pass)) {
    const AttentionTiling tiling = {down * fragment, across * fragment, 0, down * abreast};
    // Each thread takes eight scores of a row at a time.
    if (matrix_kernel_bytes(tiling, pass, depth) <= capabilities.limits().workgroup_bytes &&
        std::cmp_less_equal(tiling.warps * subgroup, capabilities.limits().workgroup_threads) &&
        tiling.block * fragment >= 8 * subgroup * abreast && depth % (abreast * fragment) == 0 &&
        std::ranges::find(all, tiling) == all.end()) {
      all.push_back(tiling);
    }
  }
  return all;
}

}  // namespace

std::string AttentionTiling::name() const {
  return message("{} rows by {}, {} {}", rows, block, warps == 0 ? lanes : warps,
                 warps == 0 ? "lanes" : "subgroups");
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
