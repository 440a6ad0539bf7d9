#include <cmath>

#include "optim/problem.h"
#include "support/devices.h"
#include "weft/autograd.h"
#include "weft/replay.h"

namespace weft::test {
namespace {

using namespace optim;
using Leaves = std::vector<Tensor>;

class Optimizers : public DeviceTest {
 protected:
  static Tensor leaf(const Shape& shape, double value) {
    return set_requires_grad(full(shape, value, DType::f32, device()));
  }
};
WEFT_ON_EVERY_DEVICE(Optimizers);

TEST_P(Optimizers, DecayLeavesGainsAndBiasesAlone) {
  const Tensor matrix = leaf({3, 3}, 1);
  const Tensor gain = leaf({3}, 1);
  AdamW(Leaves{matrix, gain}, {.learning_rate = 0.1, .weight_decay = 0.5}).step();
  EXPECT_TRUE(is_close(matrix, full({3, 3}, 0.95), 1e-7));
  EXPECT_TRUE(is_close(gain, ones({3}), 0));

  const auto all = [](const nn::NamedTensor&) { return true; };
  AdamW(Leaves{gain}, {.learning_rate = 0.1, .weight_decay = 0.5, .decays = all}).step();
  EXPECT_TRUE(is_close(gain, full({3}, 0.95), 1e-7));
}

TEST_P(Optimizers, TiedParametersCountOnceAndFrozenOnesNever) {
  const Tensor table = leaf({4, 1}, 1);
  const Tensor frozen = set_requires_grad(leaf({1, 1}, 1), false);
  Sgd optimizer(Leaves{table, frozen, table}, {.learning_rate = 1}, {.momentum = 0.5});
  const Tensor ids = Tensor::from<int32_t>({1, 1, 3, 1}, {4});
  optimizer.minimize([&] { return sum(linear(embedding(table, ids) * frozen, table)); });
  // Each row gets 4 as the head, and 4 for each time it was looked up.
  EXPECT_EQ(grad(table).to_vector(), (std::vector<float>{4, 16, 4, 8}));
  EXPECT_EQ(table.to_vector(), (std::vector<float>{-3, -15, -3, -7}));
  EXPECT_EQ(frozen.item(), 1);
  EXPECT_EQ(optimizer.state().back().name, "0.momentum");
  EXPECT_EQ(optimizer.state().size(), 5U);
}

TEST_P(Optimizers, MicroBatchesAddUpToOneBatch) {
  const Tensor w = leaf({}, 2);
  Sgd optimizer(Leaves{w}, {.mixed_precision = true});
  optimizer.zero_grad();
  optimizer.backward(w * 2, 1.0 / 8);
  optimizer.backward(w * 1, full({1}, 7.0 / 8, DType::f32, device()));
  optimizer.step();
  const StepReport report = optimizer.report().result();
  EXPECT_EQ(report.loss, 2.25);
  EXPECT_NEAR(report.gradient_norm, 1.125, 1e-6);
}

TEST_P(Optimizers, AStepThatIsNotFiniteChangesNothing) {
  for (const auto& [name, make] : all_rules()) {
    for (const double poison : {double{INFINITY}, double{NAN}}) {
      SCOPED_TRACE(name);
      const Problem problem(device());
      const auto optimizer = make(problem, busy_options());
      const Tensor factor = full({}, 1, DType::f32, device());
      Replay step(device(), [&] { optimizer->minimize([&] { return problem.loss() * factor; }); });
      const auto snapshot = [&] {
        std::vector<std::vector<float>> values;
        for (const Tensor& weight : problem.parameters()) values.push_back(weight.to_vector());
        for (const auto& entry : optimizer->state()) {
          if (entry.name != "steps") values.push_back(entry.tensor.to_vector());
        }
        return values;
      };
      step.run();
      const auto before = snapshot();
      fill(factor, poison);
      step.run();
      EXPECT_TRUE(optimizer->report().result().skipped);
      EXPECT_EQ(snapshot(), before);
      fill(factor, 1);
      step.run();
      EXPECT_FALSE(optimizer->report().result().skipped);
      EXPECT_NE(snapshot(), before);
      EXPECT_EQ(optimizer->steps(), 3);
    }
  }
}

TEST_P(Optimizers, TheLossScaleFindsF16sRange) {
  const nn::Linear layer(leaf({1, 1}, 1));
  const Tensor x = full({1, 1}, 1, DType::f32, device());
  Sgd optimizer(layer, {.mixed_precision = true, .loss_scaling = {131072, 2}});
  Replay step(device(), [&] { optimizer.minimize([&] { return cast(layer(x), DType::f32); }); });
  // The gradient is the scale itself, and f16 ends at 65504.
  const std::vector<std::pair<double, bool>> expected = {
      {65536, true}, {32768, true}, {32768, false}, {65536, false}, {32768, true}};
  const bool mixed = optimizer.is_mixed_precision();
  for (const auto& [scale, skipped] : expected) {
    step.run();
    const StepReport report = optimizer.report().result();
    EXPECT_EQ(report.loss_scale, mixed ? scale : 1);
    EXPECT_EQ(report.skipped, mixed && skipped);
  }
  EXPECT_NEAR(layer.weight.item(), mixed ? 0.998 : 0.995, 1e-6);
}

class SignDescent : public Optimizer {
 public:
  SignDescent(const Parameters& parameters, const Options& options)
      : Optimizer(parameters, options, {}) {}

 private:
  void update(const Block& block, const StepValues& values) override {
    values.commit(block.parameters,
                  block.parameters - values.learning_rate * sign(block.gradients));
  }
};

TEST_P(Optimizers, OwnRuleAndScheduleReplayWithoutTransfers) {
  const Tensor w = leaf({2}, 0);
  const Schedule rates(3, [](int64_t step) { return static_cast<double>(step + 1); });
  SignDescent optimizer(Leaves{w}, {.learning_rate = rates, .clip_norm = 1});
  Replay step(device(), [&] { optimizer.minimize([&] { return sum(w); }); });
  step.run();
  const DeviceCounters before = device().counters();
  for (int i = 0; i < 3; ++i) step.run();
  EXPECT_EQ(device().counters().bytes_uploaded, before.bytes_uploaded);
  EXPECT_EQ(device().counters().bytes_downloaded, before.bytes_downloaded);
  EXPECT_EQ(w.to_vector()[1], -(1 + 2 + 3 + 3));
  optimizer.set_learning_rate(0.5);
  step.run();
  EXPECT_EQ(w.to_vector()[1], -9.5);
}

TEST_P(Optimizers, SettingUpNeedsNoMoreMemoryThanItKeeps) {
  constexpr uint64_t each = 4 << 20;
  const Leaves leaves = {leaf({1024, 1024}, 1), leaf({1024, 1024}, 1), leaf({1024, 1024}, 1)};
  device().synchronize();
  device().release_cached_memory();
  device().reset_peak_memory();
  const uint64_t before = device().counters().bytes_reserved;
  const AdamW optimizer(leaves);
  EXPECT_LT(device().counters().peak_bytes_reserved - before, 3 * 3 * each + each);
}

class SmallBindings : public DeviceTest {};
WEFT_ON_FORMS(SmallBindings, gpu_forms().empty() ? gpu_forms() : std::vector<std::string>{"gpu"});

TEST_P(SmallBindings, ABufferThatWouldPassTheLimitIsSplit) {
  const auto leaf = [](int64_t count) {
    return set_requires_grad(zeros({count}, DType::f32, device_for("baseline")));
  };
  const Leaves leaves = {leaf(30 << 20), leaf(3 << 20), leaf(5)};  // a binding holds 32 Mi
  Sgd optimizer(leaves);
  EXPECT_FALSE(leaves[0].shares_memory_with(leaves[1]));
  EXPECT_TRUE(leaves[0].shares_memory_with(leaves[2]));
}

TEST_P(SmallBindings, UpdateOversizedParametersFromAnotherDevicesState) {
  const auto leaves_on = [](const Device& device) {
    Leaves leaves;
    for (const int64_t rows : {301, 301, 1000, 5}) {
      leaves.push_back(set_requires_grad(random_tensor({rows, 33}, 1, device)));
    }
    return leaves;
  };
  const Leaves split = leaves_on(Device::gpu({.max_binding_bytes = 64 << 10}));
  const Leaves whole = leaves_on(Device::cpu());
  AdamW on_gpu(split, busy_options());
  AdamW on_cpu(whole, busy_options());
  for (size_t i = 0; i < split.size(); ++i) {
    EXPECT_EQ(split[i].offset() % 8, 0);
    on_gpu.backward(sum(square(split[i])));
    on_cpu.backward(sum(square(whole[i])));
  }
  on_gpu.step();
  on_cpu.step();
  on_gpu.load_state(on_cpu.state());
  on_gpu.step();
  on_cpu.step();
  for (size_t i = 0; i < split.size(); ++i) EXPECT_TRUE(is_close(split[i], whole[i], 1e-5));
}

TEST(Schedules, WarmUpAndFall) {
  EXPECT_EQ(warmup(4, 3).rates(), (std::vector<double>{1, 2, 3, 4}));
  const Schedule rates = cosine({.peak = 3, .floor = 1, .warmup_steps = 2, .total_steps = 6});
  EXPECT_DOUBLE_EQ(rates(0), 1);
  EXPECT_DOUBLE_EQ(rates(2), 3);
  EXPECT_DOUBLE_EQ(rates(4), 2);
  EXPECT_DOUBLE_EQ(rates(6), 1);
  EXPECT_DOUBLE_EQ(rates(1000), 1);
  EXPECT_TRUE(throws<ArgumentError>([] { Schedule{NAN}; }, "learning rate"));
  EXPECT_TRUE(throws<ArgumentError>([] { cosine({.total_steps = INT64_MAX}); }, "count of steps"));
}

TEST(OptimizerErrors, NameTheirCause) {
  Problem problem(Device::cpu());
  const auto refuses = [](const auto& call, const char* text) {
    EXPECT_TRUE(throws<InputError>(call, text));
  };
  refuses([&] { AdamW(problem, {}, {.beta2 = 1}); }, "beta2");
  refuses([&] { Sgd(problem, {}, {.nesterov = true}); }, "needs momentum");
  refuses([&] { Muon(problem, {.weight_decay = -1}); }, "weight_decay");
  refuses([&] { Sgd(Leaves{problem.x}); }, "no parameter");
  refuses([&] { Sgd(Leaves{problem.loss()}); }, "not a leaf");
  refuses([&] { Sgd(Leaves{set_requires_grad(ones({2}, DType::f16))}); }, "train f32 weights");

  Adam old(problem);
  refuses([&] { old.backward(problem.tall(problem.x)); }, "one element");
  const Tensor stale = problem.loss();
  old.step();
  refuses([&] { old.backward(stale); }, "in place");

  Sgd newer(problem);
  refuses([&] { old.step(); }, "has left this optimizer");
  refuses([&] { newer.load_state(old.state()); }, "'head.weight.first_moment' is not expected");
  EXPECT_EQ(newer.steps(), 0);
}

TEST(OptimizerLifetime, ParametersKeepOnlyTheirValues) {
  const Problem problem(Device::cpu());
  const std::vector<float> values = problem.tall.weight.to_vector();
  auto first = std::make_unique<AdamW>(problem, busy_options(true));
  auto second = std::make_unique<AdamW>(problem, busy_options(true));
  first.reset();
  EXPECT_TRUE(half_copy(problem.tall.weight).defined());
  second.reset();
  EXPECT_FALSE(half_copy(problem.tall.weight).defined());
  EXPECT_FALSE(grad(problem.tall.weight).defined());
  EXPECT_EQ(problem.tall.weight.to_vector(), values);
}

}  // namespace
}  // namespace weft::test
