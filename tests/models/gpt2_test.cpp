#include <cmath>
#include <map>

#include "support/devices.h"
#include "support/models.h"
#include "weft/ops.h"

namespace weft::test {
namespace {

Tensor batch(int64_t rows, int64_t length) {
  return Tensor::from(some_ids(rows * length), {rows, length});
}

class Gpt2On : public DeviceTest {};
WEFT_ON_EVERY_DEVICE(Gpt2On);

TEST_P(Gpt2On, MatchesTheCpuInEveryDtype) {
  const Tensor ids = batch(2, 9);
  for (const DType dtype : {DType::f32, DType::f16, DType::bf16}) {
    const Tensor logits = tiny_gpt2(device(), dtype)->logits(ids);
    EXPECT_EQ(logits.dtype(), DType::f32);
    EXPECT_TRUE(is_close(logits, tiny_gpt2(Device::cpu(), dtype)->logits(ids),
                         dtype == DType::f16 ? 2e-2 : 2e-4))
        << to_string(dtype);
  }
}

TEST_P(Gpt2On, CachedDecodingEqualsTheFullPass) {
  const Tensor ids = batch(2, 70);
  for (const DType dtype : {DType::f32, DType::f16}) {
    const auto model = tiny_gpt2(device(), dtype, tiny_config(70));
    const Tensor full = model->logits(ids);
    KvCache cache(*model->cache_layout(), 70, device(), 2);
    EXPECT_EQ(cache.layout().dtype, dtype);
    for (const int64_t end : {5, 6, 63, 64, 65, 70}) {  // the second page starts at 64
      EXPECT_TRUE(is_close(model->next_logits(slice(ids, 1, cache.length(), end), &cache),
                           select(full, 1, end - 1), dtype == DType::f16 ? 2e-2 : 2e-4))
          << to_string(dtype) << " at " << end;
    }
    EXPECT_THROW(model->next_logits(batch(2, 1), &cache), IndexError);
  }
}

TEST_P(Gpt2On, AMaskHidesPadding) {
  const auto model = tiny_gpt2(device());
  const Tensor ids = batch(1, 6);
  const Tensor padded =
      model->forward(ids, {.mask = Tensor::from<int32_t>({0, 0, 1, 1, 1, 1}, {1, 6}),
                           .positions = Tensor::from<int32_t>({0, 0, 0, 1, 2, 3}, {6})});
  EXPECT_TRUE(is_close(slice(padded, 1, 2), model->forward(slice(ids, 1, 2)), 2e-4));
}

TEST_P(Gpt2On, ShowsItsInsides) {
  const auto model = tiny_gpt2(device());
  const Tensor ids = batch(2, 5);
  const std::vector<Tensor> states = model->hidden_states(ids);
  ASSERT_EQ(states.size(), 3);
  EXPECT_TRUE(is_close(model->logits_from_hidden(states.back()), model->logits(ids), 0));
  const std::vector<Tensor> weights = model->attention_weights(ids);
  ASSERT_EQ(weights.size(), 2);
  EXPECT_TRUE(is_close(sum(weights[1], -1), ones({2, 2, 5}), 1e-5));
  EXPECT_EQ(weights[1].to_vector()[1], 0);  // the first token does not see the second
}

TEST_P(Gpt2On, ItsLossIsTheCrossEntropyOfItsLogits) {
  const auto model = tiny_gpt2(device());
  const Tensor ids = batch(1, 4);
  const Tensor targets = Tensor::from<int32_t>({3, -1, 66, 0}, {1, 4});
  const Tensor logits = model->logits(ids);
  EXPECT_TRUE(is_close(model->loss(ids, targets), cross_entropy(logits, targets), 1e-5));
  EXPECT_TRUE(is_close(model->token_losses(ids, targets),
                       cross_entropy(logits, targets, LossReduction::none), 1e-5));
}

TEST_P(Gpt2On, RefusesBadIdsAndKeepsTheCache) {
  const auto model = tiny_gpt2(device());
  KvCache cache(*model->cache_layout(), 24, device());
  EXPECT_THROW(model->next_logits(Tensor::from<int32_t>({67}, {1, 1}), &cache), IndexError);
  EXPECT_EQ(cache.length(), 0);
  EXPECT_TRUE(throws<IndexError>([&] { model->logits(batch(1, 25)); }, "context of 24"));
  EXPECT_THROW(model->logits(batch(1, 0)), ShapeError);
  EXPECT_THROW(model->next_logits(batch(2, 1), &cache), ShapeError);
  KvCache too_long(*model->cache_layout(), 25, device());
  EXPECT_THROW(model->next_logits(batch(1, 1), &too_long), IndexError);
}

TEST(Gpt2, StartsFromThePapersValues) {
  const Gpt2Config config{.vocab_size = 200, .width = 64, .layers = 8, .heads = 4};
  const auto weights = [&](uint64_t seed) {
    std::map<std::string, Tensor> by_name;
    for (const auto& [name, tensor] : Gpt2(config, Device::cpu(), seed).named_parameters()) {
      by_name[name] = tensor;
    }
    return by_name;
  };
  auto first = weights(1);
  const auto deviation = [&](const char* name) { return std::sqrt(var(first.at(name)).item()); };
  EXPECT_NEAR(deviation("wte.weight"), 0.02, 0.001);
  EXPECT_NEAR(deviation("h.3.mlp.c_fc.weight"), 0.02, 0.001);
  EXPECT_NEAR(deviation("h.3.mlp.c_proj.weight"), 0.005, 0.0003);
  EXPECT_NEAR(deviation("h.3.attn.c_proj.weight"), 0.005, 0.0003);
  EXPECT_TRUE(is_close(first["ln_f.weight"], ones({64}), 0));
  EXPECT_TRUE(is_close(first["h.0.attn.c_attn.bias"], zeros({192}), 0));
  EXPECT_TRUE(is_close(weights(1)["wte.weight"], first["wte.weight"], 0));
  EXPECT_FALSE(is_close(weights(2)["wte.weight"], first["wte.weight"], 1e-3));
  EXPECT_FALSE(is_close(first["h.0.mlp.c_fc.weight"], first["h.1.mlp.c_fc.weight"], 1e-3));
}

TEST(Gpt2, EachDropoutActsOnlyInTraining) {
  const Tensor ids = batch(1, 8);
  const Tensor plain = Gpt2(tiny_config()).logits(ids);
  for (const auto rate : {&Gpt2Config::embedding_dropout, &Gpt2Config::attention_dropout,
                          &Gpt2Config::residual_dropout}) {
    Gpt2Config config = tiny_config();
    config.*rate = 0.5;
    Gpt2 model(config);
    EXPECT_FALSE(is_close(model.logits(ids), plain, 1e-2));
    model.eval();
    EXPECT_TRUE(is_close(model.logits(ids), plain, 0));
  }
}

TEST(Gpt2, AStepDownItsGradientLowersTheLoss) {
  const Gpt2 model(tiny_config());
  const Tensor ids = batch(2, 8);
  const Tensor before = model.loss(ids, ids);
  backward(before);
  const NoGrad no_grad;
  for (const auto& [name, weight] : model.named_parameters()) {
    ASSERT_GT(max(abs(grad(weight))).item(), 0) << name;
    weight -= 0.05 * grad(weight);
  }
  EXPECT_LT(model.loss(ids, ids).item(), before.item() - 0.1);
}

}  // namespace
}  // namespace weft::test
