#include <cmath>
#include <map>

#include "fixed_model.h"
#include "support/devices.h"
#include "support/tensors.h"

namespace weft::test {
namespace {

using Ids = std::vector<int32_t>;
using Cause = GenerationError::Cause;

const std::vector<float> tenths = {std::log(0.4F), std::log(0.3F), std::log(0.2F), std::log(0.1F)};

class Picks : public DeviceTest {
 protected:
  static GenerationResult run(const std::vector<float>& logits, const GenerationConfig& config) {
    return generate(FixedModel({logits}, device()), {0}, config);
  }
};
WEFT_ON_EVERY_DEVICE(Picks);

TEST_P(Picks, EachFilterLeavesTheRightProbabilities) {
  using Kept = std::map<int32_t, float>;
  const Kept all = {{0, 0.4}, {1, 0.3}, {2, 0.2}, {3, 0.1}};
  const Kept two = {{0, 4. / 7}, {1, 3. / 7}};
  const std::pair<Sampling, Kept> cases[] = {
      {{.top_p = 1e-9}, {{0, 1}}},
      {{.top_p = 0.5}, two},
      {{.top_p = 0.9999999}, all},
      {{.top_k = 2}, two},
      {{.top_k = INT64_MAX}, all},
      {{.min_p = 0.6}, two},
      {{.typical_p = 0.45}, {{1, 0.6}, {2, 0.4}}},  // the entropy is 1.28 nats
      {{.temperature = 0.5, .top_k = 3, .top_p = 0.85}, {{0, 0.64}, {1, 0.36}}}};
  for (const auto& [sampling, kept] : cases) {
    const GenerationConfig config{.max_tokens = 48, .sampling = sampling, .seed = 1};
    SCOPED_TRACE(config.to_json());
    Kept drawn;
    for (const auto& step : run(tenths, config).steps) drawn[step.token_id] = step.probability;
    ASSERT_EQ(drawn.size(), kept.size());
    for (const auto& [id, probability] : kept) EXPECT_NEAR(drawn[id], probability, 1e-5);
  }
}

TEST_P(Picks, GreedyReportsTheFullSoftmaxAndTakesTheLowestOfEquals) {
  const GenerationStep step = run({1, 3, 3}, {.max_tokens = 1}).steps.at(0);
  EXPECT_EQ(step.position, 1);
  EXPECT_EQ(step.token_id, 1);
  EXPECT_EQ(step.logit, 3);
  EXPECT_NEAR(step.probability, 1 / (2 + std::exp(-2)), 1e-6);
}

TEST_P(Picks, AVanishingTemperatureIsGreedy) {
  for (const double temperature : {1e-40, 1e-300}) {
    const GenerationConfig config{.max_tokens = 3, .sampling = Sampling{temperature}};
    EXPECT_EQ(run({30, 31, -INFINITY}, config).tokens, (Ids{0, 1, 1, 1}));
  }
}

TEST_P(Picks, ThePenaltyCoversThePromptAndNewTokens) {
  const GenerationResult result = run({4, 3, 2.5}, {.max_tokens = 3, .repetition_penalty = 2});
  EXPECT_EQ(result.tokens, (Ids{0, 1, 2, 0}));
  EXPECT_EQ(result.steps[2].logit, 4);
}

TEST_P(Picks, ASeedRepeatsOnEveryDeviceAndNoSeedDoesNot) {
  GenerationConfig config{.max_tokens = 32, .sampling = Sampling{}};
  const Ids unseeded = run(tenths, config).tokens;
  config.seed = 0;
  const Ids seeded = run(tenths, config).tokens;
  EXPECT_NE(run(tenths, {.max_tokens = 32, .sampling = Sampling{}}).tokens, unseeded);
  EXPECT_EQ(run(tenths, config).tokens, seeded);
  EXPECT_EQ(generate(FixedModel({tenths}), {0}, config).tokens, seeded);
  config.seed = uint64_t{1} << 32;
  EXPECT_NE(run(tenths, config).tokens, seeded);
}

TEST(GenerationConfig, EachBadSettingHasItsOwnError) {
  const FixedModel model({tenths});
  const auto cause = [&](const GenerationConfig& config, const Ids& prompt = {0}) {
    try {
      generate(model, prompt, config);
    } catch (const GenerationError& error) {
      return std::optional(error.cause());
    }
    return std::optional<Cause>();
  };
  EXPECT_EQ(cause({}, {}), Cause::empty_prompt);
  const std::pair<GenerationConfig, Cause> cases[] = {
      {{.context = 0}, Cause::context},
      {{.context = 65}, Cause::context},
      {{.max_tokens = -1}, Cause::max_tokens},
      {{.sampling = Sampling{.temperature = 0}}, Cause::temperature},
      {{.sampling = Sampling{.temperature = NAN}}, Cause::temperature},
      {{.sampling = Sampling{.temperature = INFINITY}}, Cause::temperature},
      {{.sampling = Sampling{.top_k = 0}}, Cause::top_k},
      {{.sampling = Sampling{.top_p = 0}}, Cause::top_p},
      {{.sampling = Sampling{.top_p = 1.01}}, Cause::top_p},
      {{.sampling = Sampling{.min_p = -1}}, Cause::min_p},
      {{.sampling = Sampling{.typical_p = NAN}}, Cause::typical_p},
      {{.repetition_penalty = 0}, Cause::repetition_penalty},
      {{.stop = {""}}, Cause::stop},
      {{.stop = {"no tokenizer"}}, Cause::stop},
      {{.end_ids = Ids{4}}, Cause::end_id}};
  for (const auto& [config, expected] : cases)
    EXPECT_EQ(cause(config), expected) << config.to_json();
  EXPECT_THROW(generate(model, {4}), IndexError);
}

TEST(GenerationConfig, ItAndTheResultRoundTripThroughJson) {
  const GenerationConfig config{.max_tokens = 7,
                                .sampling = Sampling{0.7, 3, 0.9, 0.01, 0.95},
                                .repetition_penalty = 1.1,
                                .seed = UINT64_MAX,
                                .stop = {"\n\"", "中"},
                                .end_ids = Ids{},
                                .context = 9};
  EXPECT_EQ(GenerationConfig::from_json(config.to_json()), config);
  EXPECT_EQ(GenerationConfig::from_json(GenerationConfig().to_json()), GenerationConfig());
  EXPECT_EQ(GenerationConfig::from_json("{}"), GenerationConfig());
  EXPECT_TRUE(throws<FormatError>(
      [] { GenerationConfig::from_json(R"({"sampling": {"topk": 1}})"); }, "sampling.topk"));

  GenerationResult result = generate(FixedModel({tenths}), {1, 2}, {.max_tokens = 3});
  result.text = "a\n🙂";
  result.finish_reason = FinishReason::eos;
  EXPECT_EQ(GenerationResult::from_json(result.to_json()), result);
}

}  // namespace
}  // namespace weft::test
