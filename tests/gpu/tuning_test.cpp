// The shipped tiles on other GPUs, and the search for better ones.
#include <fstream>

#include "backend/gpu/gpu_backend.h"
#include "backend/gpu/launchers/attention_tiling.h"
#include "backend/gpu/launchers/gemm_tiling.h"
#include "backend/gpu/launchers/tuned.h"
#include "core/view.h"
#include "support/devices.h"
#include "support/files.h"
#include "support/tensors.h"
#include "weft/autograd.h"
#include "weft/log.h"
#include "weft/ops.h"
#include "weft/replay.h"

namespace weft::test {
namespace {

gpu::Capabilities imagined_gpu(uint32_t subgroup, uint32_t matrix_side) {
  gpu::Capabilities gpu{};
  gpu.adapter.features = WEFT_FEATURE_SUBGROUPS | (matrix_side != 0 ? WEFT_FEATURE_MATRICES : 0);
  gpu.adapter.matrix_sides = matrix_side;
  gpu.adapter.subgroup_min = gpu.adapter.subgroup_max = subgroup;
  gpu.adapter.limits.workgroup_bytes = 32768;
  gpu.adapter.limits.workgroup_threads = 256;
  return gpu;
}

Tensor halves_without_memory(const Shape& shape) {
  return view::broadcast(Tensor::empty({}, DType::f16, Device::cpu()), shape);
}

void expect_sane_product(const gpu::Capabilities& gpu, int64_t m, int64_t k, int64_t n) {
  const gpu::GemmTiling tile = gpu::choose_gemm_tiling(
      gpu, {halves_without_memory({1, m, k}), halves_without_memory({1, k, n})});
  SCOPED_TRACE(tile.name());
  ASSERT_EQ(tile.uses_matrices(), gpu.fragment_side() != 0);
  const int subgroups = tile.warps_m * tile.warps_n;
  const int threads =
      tile.uses_matrices() ? subgroups * static_cast<int>(gpu.adapter.subgroup_max) : tile.threads;
  EXPECT_LE(threads, 256);
  EXPECT_LE(tile.m * tile.n, 128 * threads) << "more sums than a thread has registers";
  EXPECT_LE((tile.m + tile.n) * tile.k * (tile.uses_matrices() ? 2 : 4), 32768);
  EXPECT_GE(k / tile.splits, 256);
}

TEST(ShippedTiles, SuitEverySubgroupWidthIn32KiB) {
  for (const uint32_t subgroup : {8, 16, 32, 64}) {
    for (const uint32_t side : {0, 8, 16}) {
      SCOPED_TRACE(testing::Message() << "subgroups of " << subgroup << ", matrices of " << side);
      const gpu::Capabilities gpu = imagined_gpu(subgroup, side);
      for (const int64_t rows : {5, 32, 512, 8192}) {
        expect_sane_product(gpu, rows, 768, 50257);
        expect_sane_product(gpu, rows, 14336, 4096);
      }
      for (const int64_t depth : {64, 80, 128, 256}) {
        const Tensor x = halves_without_memory({8, 1024, 12, depth});
        const gpu::AttentionTiling tile =
            gpu::choose_attention_tiling(gpu, {x, x, x}, gpu::AttentionPass::by_keys);
        const int64_t threads =
            tile.warps != 0 ? tile.warps * subgroup : tile.rows / 4 * tile.lanes;
        EXPECT_GE(threads, 16);
        EXPECT_LE(threads, 256);
      }
    }
  }
}

class Tuned : public testing::Test {
 protected:
  Tuned() { setenv("WEFT_CACHE_DIR", folder_.path().c_str(), 1); }
  ~Tuned() override { unsetenv("WEFT_CACHE_DIR"); }

  /// Options that no other test has, so that it opens afresh and reads the file.
  static Device open() {
    return Device::gpu({.profile = GpuProfile::baseline, .max_binding_bytes = 64 << 20});
  }

  /// Fills `out` with `value`, in as many dispatches as it is told.
  struct Filling {
    int dispatches, value;

    std::string name() const { return std::to_string(dispatches); }
    bool operator==(const Filling&) const = default;
  };

  static Filling choose(const Device& device, const std::vector<Filling>& fillings) {
    const auto run = [](const Filling& filling, const Tensor& out) {
      for (int i = 0; i < filling.dispatches; ++i) view::fill(out, filling.value);
    };
    return gpu::tuned(
        gpu::context_of(device), fillings.front(), Tensor::empty({4096}, DType::f32, device),
        [] { return "fill"; }, [&] { return fillings; }, run);
  }

 private:
  TempDir folder_;
};

TEST_F(Tuned, TheFastestRightTileWinsAndIsRemembered) {
  const std::vector<Filling> fillings = {{400, 1}, {1, 2}, {2, 1}};
  std::vector<std::string> warnings;
  {
    const Device device = open();
    EXPECT_EQ(choose(device, fillings), fillings[0]);
    set_log_sink([&](LogLevel, std::string_view text) { warnings.emplace_back(text); });
    const std::vector<TunedKernel> found = tune(device, [&] { choose(device, fillings); });
    set_log_sink({});
    ASSERT_EQ(found.size(), 1);
    EXPECT_EQ(found[0].best, "2");
    EXPECT_EQ(found[0].tiles_tried, 2);
  }
  EXPECT_EQ(warnings, std::vector<std::string>{"fill: the tile 1 gives other results here"});

  const Device device = open();
  EXPECT_EQ(choose(device, fillings), fillings[2]);
  EXPECT_EQ(choose(device, {fillings[0], fillings[1]}), fillings[0]) << "the winner is not offered";
  forget_tuning(device);
  EXPECT_EQ(choose(device, fillings), fillings[0]);
  EXPECT_FALSE(std::filesystem::exists(tuning_file(device)));
}

TEST_F(Tuned, OnlyWholeLinesOfThisVersionCount) {
  const std::filesystem::path file = tuning_file(open());
  std::filesystem::create_directories(file.parent_path());
  const auto chosen_with = [&](const char* text) {
    std::ofstream(file, std::ios::binary) << text;
    return choose(open(), {{9, 1}, {2, 1}}).dispatches;
  };
  EXPECT_EQ(chosen_with("weft tuning 1\r\nodd\r\nfill\t2 1 0 0 0 0 0 0\r\n"), 2);
  EXPECT_EQ(chosen_with("weft tuning 1\nfill\t2 1 0"), 9);
  EXPECT_EQ(chosen_with("weft tuning 2\nfill\t2 1 0 0 0 0 0 0\n"), 9);
}

TEST_F(Tuned, ASearchInsideACapturedStepLeavesItsResultAlone) {
  const Device device = open();
  const Tensor a = random_tensor({1, 16, 32}, 1, device), b = random_tensor({1, 32, 16}, 2, device);
  const Tensor sums = zeros({1, 16, 16}, DType::f32, device);
  Replay step(device,
              [&] { device.backend().matmul({.a = a, .b = b, .out = sums, .residual = sums}); });
  const std::vector<TunedKernel> found = tune(device, [&] { step.run(); });
  step.run();
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].problem, "matmul f32 rows by f32 rows: 1 x 16 x 32 x 16");
  EXPECT_EQ(found[0].tiles_tried,
            gpu::gemm_tilings(gpu::context_of(device).capabilities, false).size());
  EXPECT_TRUE(step.is_captured());
  EXPECT_TRUE(is_close(sums, 2 * matmul(to(a, Device::cpu()), to(b, Device::cpu())), 1e-5));
}

TEST_F(Tuned, EveryTileOfAttentionAgreesWithTheShippedOne) {
  const Device device = open();
  const Tensor qkv = set_requires_grad(random_tensor({1, 70, 3, 40}, 1, device));
  const std::vector<TunedKernel> found = tune(device, [&] {
    backward(packed_attention(qkv, 1, {.causal = true}),
             {.seed = random_tensor({1, 70, 1, 40}, 2, device)});
  });
  const Tensor x = view::narrow(qkv, 2, 0, 1);
  const size_t tiles = gpu::attention_tilings(gpu::context_of(device).capabilities, {x, x, x},
                                              gpu::AttentionPass::forward)
                           .size();
  EXPECT_GE(tiles, 4);
  ASSERT_EQ(found.size(), 3);
  for (const TunedKernel& pass : found) EXPECT_EQ(pass.tiles_tried, tiles) << pass.problem;
}

}  // namespace
}  // namespace weft::test
