// What the CPU back end promises beyond the kernels' contracts.
#include <atomic>
#include <bit>
#include <thread>

#include "backend/cpu/thread_pool.h"
#include "core/formulas.h"
#include "kernels/fixture.h"

namespace weft::test {
namespace {

using enum DType;

class Cpu : public testing::Test {
 protected:
  void TearDown() override {
    set_cpu_threads(0);
    device.set_max_memory(0);
  }

  Tensor apply(Formula formula, const std::vector<Operand>& inputs, DType dtype) {
    Tensor out = Tensor::empty(inputs[0].tensor.shape(), dtype);
    backend.elementwise(formula, inputs, dtype, out);
    return out;
  }

  Device device = Device::cpu();
  Backend& backend = device.backend();
};

TEST_F(Cpu, FunctionsAreWithinAFewUlpEverywhere) {
  std::vector<float> values = {0, INFINITY, -INFINITY, NAN, 88.7F, 88.8F, -103, -1};
  for (uint64_t bits = 1; bits < 0xFFFFFFFF; bits += 400009) {
    values.push_back(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  }
  for (int i = -6000; i < 6000; ++i) values.push_back(i / 601.0F);
  const Tensor x = Tensor::from(values, {std::ssize(values)});
  using F = Formula;
  for (const F formula : {F::exp, F::log, F::tanh, F::erf, F::sigmoid, F::softplus, F::elu, F::sin,
                          F::cos, F::sqrt, F::rsqrt, F::floor}) {
    std::vector<Operand> inputs = {x, 1};
    inputs.resize(formula_info(formula).operands, 0);
    const Values got = values_of(apply(formula, inputs, f32));
    const Values exact = values_of(apply(formula, inputs, f64));
    // The logistic function flushes what would be subnormal.
    const double floor = formula == F::sigmoid ? 0x1p-126 : 0x1p-148;
    for (size_t i = 0; i < values.size(); ++i) {
      if (got[i] == static_cast<float>(exact[i]) || (std::isnan(got[i]) && std::isnan(exact[i])))
        continue;
      ASSERT_NEAR(got[i], exact[i], 4 * 0x1p-23 * std::abs(exact[i]) + floor)
          << formula_info(formula).name << " of " << values[i];
    }
  }
}

TEST_F(Cpu, SixtyFourBitIntegersAreExactAndWrap) {
  using Longs = std::vector<int64_t>;
  const Tensor x = Tensor::from(Longs{(1LL << 53) + 1, INT64_MAX}, {2});
  EXPECT_EQ(apply(Formula::add, {x, 2}, i64).to_vector<int64_t>(),
            Longs({(1LL << 53) + 3, INT64_MIN + 1}));
  EXPECT_EQ(Tensor::from(Values{1e30, -inf, not_a_number}, {3}).to_vector<int64_t>(),
            Longs({INT64_MAX, INT64_MIN, 0}));
  EXPECT_TRUE(throws<UnsupportedError>([&] { apply(Formula::exp, {x}, i64); }, "[exp]"));
}

TEST_F(Cpu, ResultsDoNotDependOnTheThreadCount) {
  const Tensor x = random_tensor({300, 520}, 1);
  const Tensor batch = view::unsqueeze(x, 0);
  const Tensor heads = view::reshape(x, {1, 300, 10, 52});
  const auto run = [&](int threads) {
    set_cpu_threads(threads);
    std::vector<Tensor> results;
    const auto result = [&](const Shape& shape) {
      return results.emplace_back(Tensor::empty(shape));
    };
    for (const int64_t m : {1, 5, 150, 300}) {
      const Tensor a = view::narrow(batch, 1, 0, m);
      backend.matmul({.a = a,
                      .b = view::transpose(batch),
                      .out = result({1, m, 300}),
                      .activation = Activation::silu});
      backend.matmul({view::narrow(a, 2, 0, 300), batch, result({1, m, 520})});
    }
    backend.matmul({view::transpose(batch), batch, result({1, 520, 520})});
    backend.reduce({Reduction::sum, view::reshape(x, {1, x.numel(), 1}), result({1, 1})});
    backend.reduce({Reduction::sum, batch, result({1, 520})});
    backend.norm_backward({.x = x, .d_out = x, .d_x = result(x.shape()), .d_gain = result({520})});
    const Shape& shape = heads.shape();
    const AttentionArgs forward{.q = heads,
                                .k = heads,
                                .v = heads,
                                .causal = true,
                                .scale = 0.1,
                                .out = result(shape),
                                .log_sum_exp = result({1, 10, 300})};
    backend.attention(forward);
    backend.attention_backward({forward, heads, result(shape), result(shape), result(shape)});
    const Tensor ids = random_tensor({300}, 2, device, i32, 3);
    view::fill(result({5, 520}), 0);
    backend.scatter_add_rows({x, ids, results.back()});
    return results;
  };
  const std::vector<Tensor> alone = run(1);
  for (const int threads : {2, 7}) {
    const std::vector<Tensor> shared = run(threads);
    for (size_t i = 0; i < alone.size(); ++i) EXPECT_TRUE(is_close(shared[i], alone[i], 0)) << i;
  }
}

TEST_F(Cpu, PoolRunsEveryTaskOnceForNestedAndConcurrentCallers) {
  set_cpu_threads(4);
  std::atomic<int64_t> total = 0;
  const auto work = [&] {
    for (int round = 0; round < 300; ++round) {
      cpu::parallel_for(
          10, [&](int64_t i) { cpu::parallel_for(10, [&](int64_t j) { total += 10 * i + j; }); });
    }
  };
  std::thread other(work);
  work();
  other.join();
  EXPECT_EQ(total, 2 * 300 * 4950);
}

TEST_F(Cpu, PoolWakesItsWorkersAndPassesOnTheirExceptions) {
  set_cpu_threads(2);
  const std::thread::id caller = std::this_thread::get_id();
  for (int round = 0; round < 3; ++round) {
    std::atomic<int> started = 0;
    const auto task = [&](int64_t) {
      for (++started; started < 2;) std::this_thread::yield();  // so each thread takes one
      if (std::this_thread::get_id() != caller) throw IndexError("from a worker");
    };
    EXPECT_TRUE(throws<IndexError>([&] { cpu::parallel_for(2, task); }, "from a worker"));
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

TEST_F(Cpu, ThreadCountIsChecked) {
  set_cpu_threads(3);
  EXPECT_TRUE(throws<ArgumentError>([] { set_cpu_threads(-1); }, "not -1"));
  EXPECT_EQ(cpu_threads(), 3);
}

TEST_F(Cpu, MemoryIsAlignedCountedAndReused) {
  device.release_cached_memory();
  device.reset_peak_memory();
  const DeviceCounters before = device.counters();
  Tensor x = Tensor::empty({1 << 20}, u8);
  const std::byte* const address = host_pointer(x);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(address) % 64, 0U);
  EXPECT_EQ(device.counters().bytes_in_use, before.bytes_in_use + (1 << 20));
  x = {};
  EXPECT_EQ(host_pointer(Tensor::empty({1000000}, u8)), address);
  EXPECT_EQ(device.counters().bytes_in_use, before.bytes_in_use);
  device.release_cached_memory();
  EXPECT_EQ(device.counters().bytes_reserved, before.bytes_reserved);
  EXPECT_EQ(device.counters().peak_bytes_reserved, before.bytes_reserved + (1 << 20));
}

TEST_F(Cpu, GrowingShapesDoNotPileUpMemory) {
  device.release_cached_memory();
  const uint64_t before = device.counters().bytes_reserved;
  for (int64_t i = 1; i <= 100; ++i) Tensor::empty({i << 16}, u8);
  EXPECT_LE(device.counters().bytes_reserved, 2 * (before + (100 << 16)));
}

TEST_F(Cpu, RunningOutOfMemoryIsAnError) {
  EXPECT_TRUE(throws<OutOfMemoryError>([] { Tensor::empty({1LL << 55}); }, "cannot supply"));
  device.release_cached_memory();
  device.set_max_memory(device.counters().bytes_reserved + (3 << 20));
  Tensor::empty({1 << 20}, u8);  // cached, and given up for the next
  const Tensor held = Tensor::empty({5 << 19}, u8);
  EXPECT_TRUE(throws<OutOfMemoryError>([] { Tensor::empty({1 << 20}, u8); }, "memory cap"));
}

}  // namespace
}  // namespace weft::test
