#include <algorithm>
#include <cmath>
#include <thread>

#include "support/devices.h"
#include "support/models.h"
#include "weft/generate/generator.h"
#include "weft/generate/score.h"
#include "weft/ops.h"

namespace weft::test {
namespace {

using Ids = std::vector<int32_t>;

// The logits after the last `context` of the first `count` ids, from a pass with no cache.
Tensor fresh_logits(const Transformer& model, const Ids& ids, int64_t count, int64_t context) {
  const Ids window(ids.begin() + std::max<int64_t>(0, count - context), ids.begin() + count);
  return select(model.next_logits(Tensor::from(window, {1, std::ssize(window)})), 0, 0);
}

class Decode : public DeviceTest {
 protected:
  // Every greedy step must be the best token of a fresh pass on the CPU.
  static void check_steps(const Gpt2Config& sizes, int64_t prompt, int64_t tokens,
                          int64_t context) {
    const GenerationResult result =
        generate(*tiny_gpt2(device(), DType::f32, sizes), some_ids(prompt),
                 {.max_tokens = tokens, .context = context});
    ASSERT_EQ(std::ssize(result.steps), tokens);
    const auto reference = tiny_gpt2(Device::cpu(), DType::f32, sizes);
    for (const GenerationStep& step : result.steps) {
      const Tensor logits = fresh_logits(*reference, result.tokens, step.position, context);
      EXPECT_EQ(step.token_id, argmax(logits).item<int32_t>()) << step.position;
      EXPECT_NEAR(step.logit, max(logits).item(), 5e-4) << step.position;
    }
  }
};
WEFT_ON_EVERY_DEVICE(Decode);

TEST_P(Decode, SlidesPastTheContext) {
  check_steps(tiny_config(), 18, 10, 24);
  check_steps(tiny_config(), 9, 3, 6);
  check_steps(tiny_config(), 1, 3, 1);
}

TEST_P(Decode, CrossesABucket) { check_steps(tiny_config(300), 253, 7, 300); }
TEST_P(Decode, PrefillsInChunks) { check_steps(tiny_config(520), 515, 2, 520); }

TEST_P(Decode, PollingGivesTheSameResultAndRunningAheadLeavesNoTrace) {
  const auto model = tiny_gpt2(device(), DType::f16);
  GenerationConfig config{
      .max_tokens = 8, .sampling = Sampling{.top_k = 40}, .repetition_penalty = 1.2, .seed = 7};
  const GenerationResult whole = generate(*model, some_ids(3), config);
  TextGenerator generator(*model, some_ids(3), config);
  while (!generator.done()) {
    while (!generator.poll()) std::this_thread::yield();
    generator.step();
  }
  EXPECT_EQ(generator.result(), whole);

  const auto end = std::ranges::find_if(
      whole.steps, [&](const auto& step) { return step.token_id != whole.steps[0].token_id; });
  ASSERT_NE(end, whole.steps.end());
  config.end_ids = {end->token_id};
  config.max_tokens = INT64_MAX;
  const GenerationResult cut = generate(*model, some_ids(3), config);
  EXPECT_EQ(cut.finish_reason, FinishReason::eos);
  EXPECT_EQ(cut.steps, std::vector(whole.steps.begin(), end + 1));
}

TEST_P(Decode, MemoryIsFlatWhileDecodingAndSliding) {
  const auto model = tiny_gpt2(device(), DType::f16, tiny_config(48));
  TextGenerator generator(*model, {1}, {.max_tokens = 200});
  const auto reserved_after = [&](size_t steps) {
    while (generator.result().steps.size() < steps) generator.step();
    device().synchronize();
    return device().counters().bytes_reserved;
  };
  const uint64_t decoding = reserved_after(8);
  EXPECT_LE(reserved_after(44), decoding);
  const uint64_t sliding = reserved_after(54);
  EXPECT_LE(reserved_after(100), sliding);
}

TEST_P(Decode, ScoresAgreeWithFreshPasses) {
  const auto model = tiny_gpt2(device());
  const auto reference = tiny_gpt2(Device::cpu());
  const Ids ids = some_ids(11);
  EXPECT_TRUE(is_close(last_logits(*model, ids, 8), fresh_logits(*reference, ids, 11, 8), 2e-4));
  const std::vector<float> losses = surprisals(*model, ids, 8);
  ASSERT_EQ(losses.size(), 10);
  for (int64_t i = 1; i < 11; ++i) {
    EXPECT_NEAR(losses[i - 1],
                -log_softmax(fresh_logits(*reference, ids, i, 8)).to_vector()[ids[i]], 5e-4);
  }
}

TEST(Evaluate, AveragesOverThePredictionsOfAllWindows) {
  const auto model = tiny_gpt2(Device::cpu());
  const Ids ids = some_ids(11);
  double total = 0;
  for (size_t start = 0; start < 11; start += 4) {
    const auto window = std::span(ids).subspan(start, std::min<size_t>(4, 11 - start));
    for (const float loss : surprisals(*model, window)) total += loss;
  }
  const EvalResult result = evaluate(*model, ids, {.context = 4});
  EXPECT_EQ(result.tokens, 3 + 3 + 2);
  EXPECT_NEAR(result.loss, total / 8, 1e-5);
  EXPECT_DOUBLE_EQ(result.perplexity, std::exp(result.loss));
  EXPECT_EQ(evaluate(*model, ids, {.context = 5}).tokens, 4 + 4);
  EXPECT_EQ(evaluate(*model, ids, {.context = 4, .max_windows = 2}).tokens, 3 + 3);
  EXPECT_THROW(evaluate(*model, some_ids(1)), ArgumentError);
  EXPECT_THROW(evaluate(*model, ids, {.context = 1}), ArgumentError);
}

class GpuDecode : public DeviceTest {};
WEFT_ON_EVERY_GPU(GpuDecode);

TEST_P(GpuDecode, TakesAtMostSevenDispatchesALayerAndNoUpload) {
  struct Cost {
    uint64_t dispatches, uploaded;
  };
  const auto ten_tokens = [](int64_t layers) {
    Gpt2Config sizes = tiny_config();
    sizes.layers = layers;
    const auto model = tiny_gpt2(device(), DType::f16, sizes);
    const auto cost = [&](int64_t tokens) {
      const DeviceCounters before = device().counters();
      generate(*model, {1}, {.max_tokens = tokens});
      const DeviceCounters after = device().counters();
      return Cost{after.dispatches - before.dispatches,
                  after.bytes_uploaded - before.bytes_uploaded};
    };
    cost(2);  // a device's first replay uploads its random state
    const Cost longer = cost(14);
    const Cost shorter = cost(4);
    EXPECT_LE(longer.uploaded, shorter.uploaded);
    return longer.dispatches - shorter.dispatches;
  };
  const uint64_t one_layer = ten_tokens(1);
  const uint64_t per_layer = (ten_tokens(3) - one_layer) / 2;
  EXPECT_GE(per_layer, 10 * 5);
  EXPECT_LE(per_layer, 10 * 7);
  EXPECT_LE(one_layer - per_layer, 10 * 7);  // embeddings, lengths, the head and sampling
}

}  // namespace
}  // namespace weft::test
