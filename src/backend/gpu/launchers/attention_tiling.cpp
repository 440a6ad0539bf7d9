#include "backend/gpu/launchers/attention_tiling.h"

#include <array>
#include <utility>

#include "backend/gpu/launchers/common.h"
#include "core/fail.h"

namespace weft::gpu {
namespace {

int64_t register_kernel_bytes(const AttentionTiling& tiling, AttentionPass pass, int64_t depth) {
  const bool forward = pass == AttentionPass::forward;
  const int64_t rows = tiling.rows, block = tiling.block;
  const int64_t kept = tiling.stages_rows != 0 ? (forward ? 1 : 2) * rows : 0;
  const int64_t weights = (pass == AttentionPass::by_keys ? 2 : 1) * block * (rows / 4 + 1);
  const int64_t reductions = forward ? rows * block / 8 : 0;
  return 16 * ((kept + 2 * block) * (ceil_div(depth, 4) | 1) + weights + reductions);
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
  const int64_t groups = args.q.size(0) * args.q.size(2) * ceil_div(args.q.size(1), 64);
  std::array blocks = {32, 16, 64};
  if (groups > 2 * groups_to_fill_gpu) blocks = {16, 32, 64};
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
  return message("{}{} rows by {}", rows, stages_rows != 0 ? " staged" : "", block);
}

std::vector<AttentionTiling> attention_tilings(const Capabilities& capabilities,
                                               const AttentionArgs& args, AttentionPass pass) {
  std::vector<AttentionTiling> all = tilings_on_matrices(capabilities, args, pass);
  if (!all.empty()) return all;
  // In order of preference. The last two come up in a search alone.
  constexpr AttentionTiling in_registers[] = {{64, 32, 1}, {32, 32, 1}, {64, 32},
                                              {64, 16},    {32, 16},    {32, 8},
                                              {32, 4},     {128, 16},   {64, 16, 1}};
  for (const AttentionTiling& tiling : in_registers) {
    const int64_t bytes = register_kernel_bytes(tiling, pass, args.q.size(3));
    if (bytes <= capabilities.limits().workgroup_bytes) all.push_back(tiling);
  }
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
