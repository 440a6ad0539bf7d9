#include "backend/gpu/runtime/pacer.h"
#include "backend/gpu/runtime/queue.h"
#include "support/devices.h"
#include "support/models.h"
#include "weft/generate/generator.h"
#include "weft/gpu_budget.h"
#include "weft/ops.h"
#include "weft/replay.h"

namespace weft::test {
namespace {

// No dispatch is this short, and none of these tests is this long, so the counts are exact.
constexpr GpuBudget tightest{.milliseconds = 1e-6};
constexpr GpuBudget loosest{.milliseconds = 1e9};

class Budget : public DeviceTest {
 protected:
  void TearDown() override { set_gpu_budget(device(), {}); }

  static DeviceCounters cost(const GpuBudget& budget, const std::function<void()>& work) {
    device().synchronize();
    set_gpu_budget(device(), budget);
    const DeviceCounters before = device().counters();
    work();
    device().flush();
    const DeviceCounters after = device().counters();
    return {after.dispatches - before.dispatches, after.submits - before.submits};
  }
};
WEFT_ON_EVERY_GPU(Budget);

TEST_P(Budget, CutsBigKernelsInAReplayAndKeepsEveryBit) {
  const Tensor weight = random_tensor({2304, 16}, 1, device());
  const Tensor row = random_tensor({1, 16}, 2, device());
  const Tensor rows = random_tensor({130, 16}, 3, device());
  const Tensor heads = random_tensor({5, 20, 8, 8}, 4, device());
  const std::function<Tensor()> kernels[] = {[&] { return linear(row, weight); },
                                             [&] { return linear(rows, weight); },
                                             [&] { return attention(heads, heads, heads); }};
  for (const auto& kernel : kernels) {
    set_gpu_budget(device(), {});
    Tensor result;
    Replay step(device(), [&] { result = kernel(); });
    step.run();
    const std::vector<float> whole = result.to_vector();
    EXPECT_EQ(cost(loosest, [&] { step.run(); }).submits, 1);

    assign(result, 0);
    const DeviceCounters cut = cost(tightest, [&] { step.run(); });
    EXPECT_GT(cut.submits, 2);
    EXPECT_EQ(cut.submits, cut.dispatches);
    EXPECT_EQ(result.to_vector(), whole);
  }
}

TEST_P(Budget, BoundsWhatIsQueued) {
  Tensor x = zeros({1 << 18}, DType::f32, device());
  for (const int max_queued : {0, 3}) {
    set_gpu_budget(device(), {tightest.milliseconds, max_queued});
    std::vector<Readback> reads;
    for (int i = 0; i < 8; ++i) {
      x += 1;
      reads.emplace_back(x);
      if (const int over = i - std::max(max_queued, 1); over >= 0) {
        EXPECT_TRUE(reads[over].ready());
      }
    }
  }
}

TEST(BudgetedGeneration, PrefillAndDecodingObeyIt) {
  const Device gpu = device_for("baseline");
  const auto model = tiny_gpt2(gpu);
  const GenerationConfig config{.max_tokens = 4};
  const GenerationResult unlimited = generate(*model, some_ids(12), config);
  set_gpu_budget(gpu, tightest);
  const DeviceCounters before = gpu.counters();
  EXPECT_EQ(generate(*model, some_ids(12), config), unlimited);
  const DeviceCounters after = gpu.counters();
  EXPECT_GE(after.submits - before.submits, after.dispatches - before.dispatches);
  set_gpu_budget(gpu, {});
}

TEST(Pacer, FollowsWhatEachPipelineTakes) {
  const gpu::Pipeline slow{}, other{};
  const gpu::Command product{.pipeline = &slow, .work = 1e9, .divisible_groups = 1000};
  gpu::Pacer pacer(1e12);
  EXPECT_EQ(pacer.groups_within(product, 2e-3), 1000);
  EXPECT_TRUE(pacer.wants_time_of(product, 0));

  pacer.learn(product, 19e-3, 1);
  EXPECT_EQ(pacer.groups_within(product, 2e-3), 100);
  EXPECT_EQ(pacer.groups_within(product, 1e-9), 16);
  EXPECT_NEAR(pacer.seconds_for({.pipeline = &other, .work = 1e9}), 1e-3, 1e-5);
  EXPECT_TRUE(pacer.wants_time_of(product, 2));  // that was a surprise

  pacer.learn(product, 19e-3, 2);
  EXPECT_FALSE(pacer.wants_time_of(product, 3));
  EXPECT_TRUE(pacer.wants_time_of(product, 40));
  for (uint64_t now = 40; now < 50; ++now) pacer.learn(product, 3.5e-3, now);
  EXPECT_EQ(pacer.groups_within(product, 2e-3), 500);
}

}  // namespace
}  // namespace weft::test
