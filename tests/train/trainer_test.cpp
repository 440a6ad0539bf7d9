#include "weft/train/trainer.h"

#include <cmath>
#include <numeric>
#include <set>

#include "support/devices.h"
#include "support/models.h"
#include "weft/error.h"
#include "weft/ops.h"
#include "weft/optim/rules.h"

namespace weft {
namespace {

using test::some_ids;

constexpr BatchShape shape{3, 8};

std::vector<float> weights_of(const Transformer& model) {
  std::vector<float> all;
  for (const Tensor& weight : model.parameters()) {
    const std::vector<float> values = weight.to_vector();
    all.insert(all.end(), values.begin(), values.end());
  }
  return all;
}

void expect_near(const std::vector<float>& a, const std::vector<float>& b, float tolerance) {
  ASSERT_EQ(a.size(), b.size());
  for (size_t i = 0; i < a.size(); ++i) ASSERT_NEAR(a[i], b[i], tolerance) << i;
}

/// Plain SGD at rate 1, so that the weights show the gradient.
struct Rig {
  Rig(const Device& device, const TrainerOptions& options)
      : model(test::tiny_config(), device),
        optimizer(model, {.learning_rate = 1}),
        trainer(model, optimizer, options) {}

  StepMetrics step(const TokenBatch& batch) {
    trainer.step(batch);
    return trainer.take_metrics().at(0);
  }

  Gpt2 model;
  optim::Sgd optimizer;
  Trainer trainer;
};

TokenBatch some_batch(const BatchShape& size = shape, int64_t step = 0) {
  return shuffled_batch(TokenData(some_ids(500)), size, 0, step);
}

class Training : public test::DeviceTest {};

TEST_P(Training, MicroBatchesWeighAsTheirCountedTokens) {
  TokenBatch batch = some_batch();  // rows of 1, 7 and 0 counted tokens
  std::fill(batch.targets.begin() + 1, batch.targets.begin() + 9, -1);
  std::fill(batch.targets.begin() + 16, batch.targets.end(), -1);
  Rig whole(Device::cpu(), {.batch = shape});
  const double loss = whole.step(batch).loss;
  for (const int64_t rows : {1, 2}) {
    Rig parts(device(), {.batch = shape, .micro_batch = rows});
    EXPECT_NEAR(parts.step(batch).loss, loss, 1e-4);
    expect_near(weights_of(parts.model), weights_of(whole.model), 1e-3F);
  }
}

TEST_P(Training, DropoutDoesNotDependOnTheMicroBatch) {
  Rig plain(Device::cpu(), {.batch = shape}), whole(Device::cpu(), {.batch = shape});
  Rig parts(device(), {.batch = shape, .micro_batch = 2});
  whole.model.set_dropout(0.3);
  parts.model.set_dropout(0.3);
  const double loss = whole.step(some_batch()).loss;
  EXPECT_GT(std::abs(plain.step(some_batch()).loss - loss), 1e-3);
  EXPECT_NEAR(parts.step(some_batch()).loss, loss, 1e-4);
  expect_near(weights_of(parts.model), weights_of(whole.model), 1e-3F);
}

TEST(Batches, ShardsMakeUpTheBatch) {
  const TokenData tokens(some_ids(500));
  std::vector<int32_t> joined;
  for (int index = 0; index < 4; ++index) {
    const TokenBatch part = shuffled_batch(tokens, {10, 8}, 1, 3, {index, 4});
    EXPECT_EQ(part.shape.rows, index < 2 ? 3 : 2);
    joined.insert(joined.end(), part.targets.begin(), part.targets.end());
  }
  EXPECT_EQ(joined, shuffled_batch(tokens, {10, 8}, 1, 3).targets);
  EXPECT_THROW(shuffled_batch(tokens, {10, 8}, 1, 3, {4, 4}), ArgumentError);
}

TEST_P(Training, AFullyMaskedBatchChangesNothing) {
  Rig rig(device(), {.batch = shape});
  const std::vector<float> before = weights_of(rig.model);
  const StepMetrics metrics = rig.step(TokenBatch(shape));
  EXPECT_EQ(metrics.loss, 0);
  EXPECT_EQ(metrics.gradient_norm, 0);
  EXPECT_EQ(weights_of(rig.model), before);
}

TEST_P(Training, CheckpointedActivationsGiveTheSameWeights) {
  Rig plain(device(), {.batch = shape}), lean(device(), {.batch = shape});
  lean.model.checkpoint_activations(true);
  for (Rig* rig : {&plain, &lean}) {
    rig->model.set_dropout(0.2);
    for (int step = 0; step < 2; ++step) rig->step(some_batch(shape, step));
  }
  EXPECT_EQ(weights_of(lean.model), weights_of(plain.model));
}

TEST_P(Training, EvaluatesEveryTokenButTheFirstWithoutDropout) {
  const std::vector<int32_t> ids = some_ids(8 * 4 + 4);
  const Gpt2 reference(test::tiny_config());
  double total = 0;
  for (int64_t start = 0; start + 1 < std::ssize(ids); start += 8) {
    const int64_t count = std::min<int64_t>(8, std::ssize(ids) - 1 - start);
    const Tensor all = Tensor::from(ids, {1, std::ssize(ids)});
    total += sum(reference.token_losses(slice(all, 1, start, start + count),
                                        slice(all, 1, start + 1, start + 1 + count)))
                 .item();
  }
  Rig rig(device(), {.batch = shape});
  rig.model.set_dropout(0.5);
  EXPECT_NEAR(rig.trainer.evaluate(TokenData(ids)).item(), total / 35, 1e-4);
  EXPECT_TRUE(rig.model.is_training());
}

TEST_P(Training, HalvesTheMicroBatchUntilItFits) {
  constexpr BatchShape large{32, 24};
  Rig tight(device(), {.batch = large, .micro_batch = 32});
  tight.model.set_dropout(0.1);
  device().release_cached_memory();
  device().set_max_memory(device().counters().bytes_reserved + (1 << 20));
  EXPECT_NO_THROW(tight.step(some_batch(large)));
  device().set_max_memory(0);
  EXPECT_LT(tight.trainer.micro_batch(), 32);

  Rig roomy(device(), {.batch = large, .micro_batch = tight.trainer.micro_batch()});
  roomy.model.set_dropout(0.1);
  roomy.step(some_batch(large));
  EXPECT_EQ(weights_of(tight.model), weights_of(roomy.model));
}

/// One table, which reports the mean of its ids.
class Bigram final : public Transformer {
 public:
  explicit Bigram(const Device& device)
      : table_(67, 8, {.device = device}), norm_(8, {.device = device}), head_(table_.weight) {
    add_child("table", table_);
  }
  std::string architecture() const override { return "bigram"; }
  int64_t context_length() const override { return 8; }
  int64_t vocab_size() const override { return 67; }
  std::vector<nn::NamedTensor> metrics() const override { return {{"id", last_ids_}}; }

 private:
  Tensor run_blocks(const Tensor& ids, const ForwardOptions& /*options*/) const override {
    return table_(last_ids_ = ids);
  }
  const nn::Norm& final_norm() const override { return norm_; }
  const nn::Linear& head() const override { return head_; }
  std::string config_json() const override { return "{}"; }
  std::vector<nn::NamedTensor> stored_tensors() const override { return named_parameters(); }

  nn::Embedding table_;
  nn::LayerNorm norm_;
  nn::Linear head_;
  mutable Tensor last_ids_;
};

TEST_P(Training, ReportsAModelsOwnMetricsForEachStep) {
  Bigram model(device());
  optim::Sgd optimizer(model);
  Trainer trainer(model, optimizer, {.batch = shape, .micro_batch = 1});
  for (int step = 0; step < 3; ++step) trainer.step(some_batch(shape, step));
  const std::vector<StepMetrics> rows = trainer.take_metrics();
  ASSERT_EQ(rows.size(), 3);
  for (const StepMetrics& row : rows) {
    const std::vector<int32_t> ids = some_batch(shape, row.step - 1).ids;
    EXPECT_NEAR(row.extra.at("id"), std::accumulate(ids.begin(), ids.end(), 0.0) / 24, 1e-3);
  }
}

WEFT_ON_EVERY_DEVICE(Training);

TEST(Trainer, RefusesABatchThatDoesNotSuit) {
  Rig rig(Device::cpu(), {.batch = shape});
  EXPECT_THROW(rig.trainer.step(some_batch({2, 8})), ShapeError);
  for (const auto member : {&TokenBatch::ids, &TokenBatch::targets}) {
    TokenBatch batch = some_batch();
    (batch.*member)[5] = 67;
    EXPECT_THROW(rig.trainer.step(batch), IndexError);
  }
  EXPECT_EQ(rig.trainer.steps(), 0);
}

TEST(Batches, AnEpochVisitsEachWindowOnce) {
  for (const int64_t count : {9, 16, 17, 100, 1031}) {
    std::vector<int32_t> ids(count);
    std::iota(ids.begin(), ids.end(), 0);
    const int64_t windows = std::max<int64_t>(1, count / 8 - 1);
    for (int64_t epoch = 0; epoch < 20; ++epoch) {
      const TokenBatch batch = shuffled_batch(TokenData(ids), {windows, 8}, 7, epoch);
      EXPECT_EQ(std::set(batch.ids.begin(), batch.ids.end()).size(), 8 * windows);
      for (size_t i = 0; i < batch.ids.size(); ++i) ASSERT_EQ(batch.targets[i], batch.ids[i] + 1);
    }
  }
}

TEST(Batches, DependOnTheSeedAndTheStepAlone) {
  const TokenData tokens(some_ids(5000));
  const auto ids = [&](uint64_t seed, int64_t step) {
    return shuffled_batch(tokens, shape, seed, step).ids;
  };
  EXPECT_EQ(ids(1, 5), ids(1, 5));
  EXPECT_NE(ids(1, 5), ids(2, 5));
  EXPECT_NE(ids(1, 5), ids(1, 6));
  EXPECT_THROW(shuffled_batch(tokens.slice(0, 8), shape, 0, 0), ArgumentError);
}

}  // namespace
}  // namespace weft
