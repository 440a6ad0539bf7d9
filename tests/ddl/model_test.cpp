#include <algorithm>
#include <cmath>
#include <map>

#include "support/devices.h"
#include "support/models.h"
#include "support/oracle.h"
#include "weft/generate/batch.h"
#include "weft/generate/generator.h"
#include "weft/models/ddl.h"
#include "weft/ops.h"
#include "weft/random.h"

namespace weft::test {
namespace {

struct Case {
  std::string variant;
  ModelSettings settings;
};

// tests/python/test_ddl.py holds each of these against PyTorch.
const Case cases[] = {
    {"baseline"},
    {"ddl"},
    {"ddl-tokenconv"},
    {"ddl-ec"},
    {"ddl-cc"},
    {"ddl-cc-ec"},
    {"baseline", {{"rope_ratio", "0.6"}, {"rope_base", "50"}, {"inner_width", "9"}}},
    {"ddl", {{"gate", "two-layer"}, {"gate_width", "6"}, {"value", "linear"}}},
    {"ddl", {{"mapping", "v-map"}, {"norm_epsilon", "0.01"}}},
    {"ddl-tokenconv", {{"d_v", "1"}, {"taps", "2"}, {"value", "constant"}}},
    {"ddl-ec", {{"d_v", "3"}, {"taps", "5"}, {"mapping", "v-map"}, {"value", "sigmoid"}}},
    {"ddl-cc", {{"d_v", "5"}, {"gate", "two-layer"}, {"gate_hidden_bias", "true"}}},
    {"ddl-cc", {{"d_v", "2"}, {"k_epsilon", "0.5"}, {"beta_init", "1.6"}}},
    {"ddl-cc-ec", {{"cc_form", "paper"}, {"value", "linear"}, {"taps", "1"}}}};

DdlConfig config_of(const Case& own) {
  return DdlConfig::from(own.variant, {67, 80, 16, 2, 2, own.settings});
}

/// Every parameter is off its initial value, so that dropping one shows.
std::unique_ptr<Ddl> stirred(const Case& own, const Device& device = Device::cpu()) {
  auto model = std::make_unique<Ddl>(config_of(own));
  const NoGrad no_grad;
  uint32_t seed = 0;
  for (const Tensor& weight : model->parameters()) {
    weight += random_tensor(weight.shape(), ++seed, Device::cpu(), DType::f32, 0.2F);
  }
  model->to(device);
  return model;
}

template <class Check>
void for_each_case(const Check& check) {
  for (const Case& own : cases) {
    SCOPED_TRACE(testing::Message() << "case " << &own - cases << ", " << own.variant);
    check(own);
  }
}

Tensor batch(int64_t length) { return Tensor::from(some_ids(2 * length), {2, length}); }

Tensor loss_of(const Transformer& model) {
  return model.loss(slice(batch(10), 1, 0, 9), slice(batch(10), 1, 1));
}

std::vector<Tensor> gradients_of(const Transformer& model) {
  return gradients(loss_of(model), model.parameters());
}

void expect_close(const std::vector<Tensor>& actual, const std::vector<Tensor>& expected,
                  double tolerance) {
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t i = 0; i < actual.size(); ++i) {
    EXPECT_TRUE(is_close(actual[i], expected[i], tolerance)) << "tensor " << i;
  }
}

/// Across a page's end, in steps shorter and longer than the taps.
void check_cached_chunks(const Transformer& model, const Transformer& reference) {
  const Tensor ids = batch(71), expected = reference.logits(ids);
  KvCache cache(*model.cache_layout(), 71, model.device(), 2);
  int64_t done = 0;
  for (const int64_t count : {1, 2, 1, 59, 2, 1, 5}) {
    const Tensor hidden = model.forward(slice(ids, 1, done, done + count), {.cache = &cache});
    EXPECT_TRUE(
        is_close(model.logits_from_hidden(hidden), slice(expected, 1, done, done + count), 1e-4))
        << "after " << done;
    done += count;
  }
}

TEST(Ddl, IsShownToTheOracle) {
  for_each_case([](const Case& own) {
    const auto model = stirred(own);
    const std::string config = model->config_json();
    std::vector<std::pair<std::string, Tensor>> shown = {
        {"config",
         Tensor::from_bytes(std::as_bytes(std::span(config)), {std::ssize(config)}, DType::u8)},
        {"ids", batch(10)},
        {"logits", model->logits(slice(batch(10), 1, 0, 9))}};
    backward(loss_of(*model));
    for (const auto& [name, weight] : model->named_parameters()) {
      EXPECT_GT(max(abs(grad(weight))).item(), 0) << name;
      shown.insert(shown.end(), {{"weight/" + name, weight}, {"grad/" + name, grad(weight)}});
    }
    for (const auto& [name, value] : model->diagnostics(slice(batch(10), 1, 0, 9))) {
      shown.emplace_back("metric/" + name, value);
    }
    show_oracle(std::to_string(&own - cases), shown);
  });
}

TEST(Ddl, CachedDecodingEqualsTheFullPass) {
  for_each_case([](const Case& own) {
    const auto model = stirred(own);
    check_cached_chunks(*model, *model);
  });
}

TEST(Ddl, LaterAndHiddenTokensChangeNothing) {
  for_each_case([](const Case& own) {
    const auto model = stirred(own);
    const Tensor ids = batch(9), alone = model->logits(slice(ids, 1, 2, 7));
    EXPECT_TRUE(is_close(slice(model->logits(slice(ids, 1, 2)), 1, 0, 5), alone, 1e-5));
    const Tensor padded = model->forward(ids, {.mask = broadcast_to(arange(9) >= 2, {2, 9}),
                                               .positions = maximum(arange(9) - 2, 0)});
    EXPECT_TRUE(is_close(slice(model->logits_from_hidden(padded), 1, 2, 7), alone, 1e-5));
    EXPECT_TRUE(is_close(model->hidden_states(ids).back(), model->forward(ids), 0));
  });
}

TEST(Ddl, CheckpointsGiveTheSameGradients) {
  for_each_case([](const Case& own) {
    const auto model = stirred(own);
    model->set_dropout(0.2);
    manual_seed(1, Device::cpu());
    const std::vector<Tensor> expected = gradients_of(*model);
    model->checkpoint_activations(true);
    manual_seed(1, Device::cpu());
    expect_close(gradients_of(*model), expected, 0);
  });
}

TEST(Ddl, LoadsWhatItSaved) {
  for_each_case([](const Case& own) {
    const auto model = stirred(own);
    const TempDir folder;
    model->save(folder.path());
    const auto loaded = load_model(folder.path().string(), {.dtype = DType::f32});
    EXPECT_EQ(dynamic_cast<const Ddl&>(*loaded).config(), model->config());
    expect_close(loaded->parameters(), model->parameters(), 0);
    EXPECT_TRUE(is_close(load_model(folder.path().string())->logits(batch(5)),
                         model->logits(batch(5)), 0.05));
  });
}

TEST(Ddl, RefusesFilesThatItWouldMisread) {
  const TempDir folder;
  stirred({"ddl-cc-ec"})->save(folder.path());
  const std::string config = read_file(folder.path() / "config.json");
  const auto load_with = [&](const std::string& from, const std::string& to) {
    return [&, edited = std::string(config).replace(config.find(from), from.size(), to)] {
      folder.write("config.json", edited);
      load_model(folder.path().string());
    };
  };
  EXPECT_TRUE(
      throws<UnsupportedError>(load_with("version\": 1", "version\": 2"), "format_version"));
  EXPECT_TRUE(throws<FormatError>(load_with("\"taps\"", "\"tapes\""), "settings.tapes"));
  EXPECT_TRUE(throws<FormatError>(load_with("\"d_v\": 4", "\"d_v\": 3"), "expand.weight"));
  EXPECT_TRUE(throws<FormatError>(load_with("\"code\"", "\"paper\""), "compress.read"));
}

TEST(Ddl, RefusesSettingsByName) {
  const std::pair<Case, std::string> refused[] = {
      {{"gpt2", {{"d_v", "2"}}}, "which has none"},
      {{"ddl-cc", {{"taps", "2"}}}, "'taps' is not a setting"},
      {{"ddl", {{"d_v", "2"}}}, "without a compressor"},
      {{"ddl-cc", {{"d_v", "0"}}}, "'d_v' cannot be 0"},
      {{"ddl-cc", {{"d_v", "1025"}}}, "from 1 to 1024"},
      {{"ddl-cc", {{"d_v", "two"}}}, "'d_v' must be"},
      {{"ddl-ec", {{"taps", "6"}}}, "from 1 to 5"},
      {{"ddl", {{"gate", "deep"}}}, "two-layer"},
      {{"ddl", {{"beta_init", "2.5"}}}, "from 0 to 2"},
      {{"ddl", {{"mapping", "v-map"}, {"value", "constant"}}}, "unused"},
      {{"baseline", {{"rope_ratio", ".1"}}}, "no pair"}};
  for (const auto& row : refused) {
    EXPECT_TRUE(throws<ArgumentError>(
        [&] { create_model(row.first.variant, {67, 80, 16, 2, 2, row.first.settings}); },
        row.second));
  }
}

TEST(Ddl, StartsFromThePapersValues) {
  const DdlConfig config{
      .variant = "ddl-ec", .vocab_size = 99, .width = 256, .layers = 4, .heads = 2};
  std::map<std::string, Tensor> weights;
  for (const auto& [name, weight] : Ddl(config).named_parameters()) weights[name] = weight;
  const std::pair<std::string, double> deviations[] = {
      {"embed_tokens.weight", 0.02},
      {"layers.1.self_attn.qkv_proj.weight", 0.5 / 16},
      {"layers.1.self_attn.o_proj.weight", 0.5 / 32},
      {"layers.1.mlp.down_proj.weight", 0.5 / 32},
      {"layers.1.mlp_delta.gate_weight", 0.5 / 16},
      {"layers.1.mlp_delta.value_weight", 0.5 / 16},
      {"layers.1.compress.weight", 0.5 / 16}};
  for (const auto& [name, deviation] : deviations) {
    const Tensor& weight = weights.at(name);
    EXPECT_NEAR(sqrt(mean(square(weight))).item() / deviation, 1, 3 / std::sqrt(weight.numel()))
        << name;
  }
  EXPECT_EQ(weights.at("layers.0.mlp.down_proj.weight").size(1), 682);
  EXPECT_EQ(weights.at("layers.0.mlp_delta.gate_bias").item(), 0);
  EXPECT_LE(max(abs(weights.at("layers.0.mlp_delta.value_bias"))).item(), 1.0 / 16);
  EXPECT_TRUE(is_close(weights.at("compress.read"), full({4}, 0.25), 0));
}

TEST(Ddl, AFreshEmbeddingConvolutionRepeats) {
  for (const auto& [with, without] :
       {std::pair{"ddl-ec", "ddl-tokenconv"}, {"ddl-cc-ec", "ddl-cc"}}) {
    EXPECT_TRUE(is_close(Ddl(config_of({with})).logits(batch(9)),
                         Ddl(config_of({without})).logits(batch(9)), 0));
  }
}

// The control that docs/ddl.md shows.
class WriteOnly : public Ddl {
 public:
  using Ddl::Ddl;
  std::string architecture() const override { return "write-only"; }

 private:
  Tensor update(const Tensor& state, const nn::DeltaTerms& terms) const override {
    const Tensor write = unsqueeze(terms.beta(), -1) * terms.k();
    return state + unsqueeze(write, -1) * unsqueeze(terms.value(), -2);
  }
};

TEST(Ddl, TakesAnotherRule) {
  // Writing 2 beta along a unit vector changes a state of d_v = 4 by 4 beta.
  const WriteOnly model(config_of({"ddl-cc-ec", {{"value", "constant"}, {"k_epsilon", "1e-9"}}}));
  const std::vector<SublayerStatistics> found = model.statistics(batch(9));
  ASSERT_EQ(found.size(), 4U);
  for (const auto& own : found) EXPECT_NEAR(own.delta.correction, 4 * own.delta.beta_mean, 1e-4);
  EXPECT_EQ(found[2].layer, 1);
  EXPECT_EQ(found[3].kind, SublayerKind::mlp);
  EXPECT_FALSE(found[0].delta.k_cosine);
  check_cached_chunks(model, model);
  for (const Tensor& gradient : gradients_of(model)) EXPECT_GT(max(abs(gradient)).item(), 0);
}

/// Each greedy step must be the best of a full pass on the CPU.
void check_steps(const Transformer& reference, std::vector<int32_t> tokens,
                 const std::vector<GenerationStep>& steps) {
  ASSERT_EQ(steps.size(), 9U);
  for (const GenerationStep& step : steps) {
    const Tensor logits = reference.next_logits(Tensor::from(tokens, {1, std::ssize(tokens)}));
    EXPECT_NEAR(step.logit, max(logits).item(), 1e-4) << step.position;
    tokens.push_back(step.token_id);
  }
}

// The kernels are tested on every form; a whole model takes one of a GPU's.
std::vector<std::string> model_forms() {
  if (gpu_forms().empty()) return {"cpu"};
  return {"cpu", "subgroups"};
}

class DdlOn : public DeviceTest {};
WEFT_ON_FORMS(DdlOn, model_forms());

TEST_P(DdlOn, CheckpointedGradientsMatchTheCpu) {
  const Case own{"ddl-cc-ec"};
  const auto model = stirred(own, device());
  model->checkpoint_activations(true);
  expect_close(gradients_of(*model), gradients_of(*stirred(own)), 1e-4);
}

TEST_P(DdlOn, ReplayedDecodingEqualsTheFullPass) {
  const Case own{"ddl-ec"};
  check_steps(*stirred(own), some_ids(61),
              generate(*stirred(own, device()), some_ids(61), {.max_tokens = 9}).steps);
}

// The last request shares the whole first page of the one before it.
TEST_P(DdlOn, BatchedRequestsKeepTheirOwnHistories) {
  const Case own{"ddl-ec"};
  const auto model = stirred(own, device());
  BatchGenerator generator(*model, {.max_running = 2});
  const std::vector<int32_t> prompts[] = {some_ids(61), {7}, some_ids(70), some_ids(66)};
  std::vector<RequestId> requests;
  for (const auto& prompt : prompts)
    requests.push_back(generator.submit({prompt, {.max_tokens = 9}}));
  std::map<RequestId, std::vector<GenerationStep>> steps;
  int64_t cached = 0;
  while (!generator.done()) {
    for (const BatchEvent& event : generator.step()) {
      if (event.step) steps[event.request].push_back(*event.step);
      cached = std::max(cached, event.cached_tokens);
    }
  }
  EXPECT_EQ(cached, 64);
  for (size_t i = 0; i < requests.size(); ++i)
    check_steps(*stirred(own), prompts[i], steps[requests[i]]);
}

}  // namespace
}  // namespace weft::test
