// Whole runs, which tests/python/test_training_parts.py also compares with PyTorch.
#include "optim/problem.h"
#include "support/devices.h"
#include "support/models.h"
#include "support/oracle.h"
#include "weft/nn/state.h"
#include "weft/random.h"
#include "weft/replay.h"

namespace weft::test {
namespace {

using Saved = std::vector<std::pair<std::string, Tensor>>;

void add_copies(Saved& saved, const std::string& prefix, const nn::Module& module) {
  for (const auto& [name, tensor] : nn::state(module)) {
    saved.emplace_back(prefix + name, clone(detach(tensor)));
  }
}

/// (steps, 3): the loss, gradient norm and rate of each replayed step, all read after the last.
Tensor run_steps(const Problem& problem, optim::Optimizer& optimizer, int steps,
                 double dropout_rate = 0) {
  const Device device = optimizer.device();
  Replay step(device, [&] { optimizer.minimize([&] { return problem.loss(dropout_rate); }); });
  std::vector<optim::PendingReport> pending;
  for (int i = 0; i < steps; ++i) {
    step.run();
    pending.push_back(optimizer.report());
  }
  EXPECT_EQ(step.is_captured(), !device.is_cpu());
  std::vector<double> values;
  for (optim::PendingReport& each : pending) {
    const optim::StepReport report = each.result();
    values.insert(values.end(), {report.loss, report.gradient_norm, report.learning_rate});
  }
  return Tensor::from(values, {steps, 3});
}

TEST(Oracle, EveryRuleLowersTheLoss) {
  for (const auto& [name, make] : all_rules()) {
    const Problem problem(Device::cpu(), DType::f64);
    Saved saved = {{"x", problem.x}, {"y", problem.y}};
    add_copies(saved, "before/", problem);
    const double first_loss = problem.loss().item();
    saved.emplace_back("reports", run_steps(problem, *make(problem, busy_options()), 8));
    add_copies(saved, "after/", problem);
    EXPECT_LT(problem.loss().item(), first_loss) << name;
    show_oracle(name, saved);
  }
}

class Trajectory : public DeviceTest {};
WEFT_ON_EVERY_DEVICE(Trajectory);

TEST_P(Trajectory, FollowsF64) {
  for (const auto& [name, make] : all_rules()) {
    const Problem exact(Device::cpu(), DType::f64);
    const Tensor expected = run_steps(exact, *make(exact, busy_options()), 8);
    for (const bool mixed : {false, true}) {
      SCOPED_TRACE(name + (mixed ? " mixed" : ""));
      const Problem problem(device());
      const auto optimizer = make(problem, busy_options(mixed));
      EXPECT_EQ(optimizer->is_mixed_precision(), mixed && GetParam() != "baseline");
      const double tolerance = optimizer->is_mixed_precision() ? 1e-2 : 1e-4;
      EXPECT_TRUE(is_close(run_steps(problem, *optimizer, 8), expected, tolerance));
      EXPECT_TRUE(is_close(problem.tall.weight, exact.tall.weight, tolerance));
      if (!optimizer->is_mixed_precision()) continue;
      for (const Tensor& matrix : {problem.wide.weight, problem.head.weight}) {
        EXPECT_TRUE(is_close(half_copy(matrix), cast(matrix, DType::f16), 0));
      }
    }
  }
}

std::map<std::string, std::vector<double>> values_of(const std::vector<nn::NamedTensor>& tensors) {
  std::map<std::string, std::vector<double>> values;
  for (const auto& [name, tensor] : tensors) values[name] = tensor.to_vector<double>();
  return values;
}

TEST_P(Trajectory, ResumesExactly) {
  for (const auto& [name, make] : all_rules()) {
    SCOPED_TRACE(name);
    const Problem whole(device());
    const auto unbroken = make(whole, busy_options(true));
    manual_seed(3, device());
    run_steps(whole, *unbroken, 8, 0.25);

    const Problem first(device());
    const auto stopped = make(first, busy_options(true));
    manual_seed(3, device());
    run_steps(first, *stopped, 3, 0.25);
    std::vector<nn::NamedTensor> on_host = stopped->state();
    for (auto& entry : on_host) entry.tensor = to(entry.tensor, Device::cpu());

    Problem second(device());
    const auto resumed = make(second, busy_options(true));
    nn::load_state(second, nn::state(first));
    resumed->load_state(on_host);
    EXPECT_EQ(resumed->steps(), 3);
    run_steps(second, *resumed, 5, 0.25);
    EXPECT_EQ(values_of(nn::state(second)), values_of(nn::state(whole)));
    EXPECT_EQ(values_of(resumed->state()), values_of(unbroken->state()));
  }
}

constexpr int64_t gpt2_steps = 10;

/// The losses on batches (steps, B, T + 1).
Tensor train_gpt2(const Gpt2& model, const Tensor& batches) {
  optim::AdamW optimizer(model, {.learning_rate = 1e-3, .weight_decay = 0.1});
  const Tensor batch = to(clone(select(batches, 0, 0)), model.device());
  Replay step(model.device(), [&] {
    optimizer.minimize([&] { return model.loss(slice(batch, 1, 0, -1), slice(batch, 1, 1)); });
  });
  std::vector<double> losses;
  for (int64_t i = 0; i < gpt2_steps; ++i) {
    assign(batch, to(select(batches, 0, i), model.device()));
    step.run();
    losses.push_back(optimizer.report().result().loss);
  }
  EXPECT_EQ(step.is_captured(), !model.device().is_cpu());
  return Tensor::from(losses, {gpt2_steps});
}

TEST_P(Trajectory, Gpt2FollowsTheCpu) {
  const Tensor batches = Tensor::from(some_ids(gpt2_steps * 3 * 17), {gpt2_steps, 3, 17});
  const Gpt2 reference(tiny_config());
  Gpt2 model(tiny_config(), device());
  nn::load_state(model, nn::state(reference));
  Saved saved = {{"batches", batches}};
  add_copies(saved, "before/", model);
  const Tensor losses = train_gpt2(model, batches);
  EXPECT_TRUE(is_close(losses, train_gpt2(reference, batches), 1e-5));
  saved.emplace_back("losses", losses);
  show_oracle("gpt2_" + GetParam(), saved);
}

}  // namespace
}  // namespace weft::test
