#include "weft/compile.h"

#include "support/devices.h"
#include "support/tensors.h"
#include "weft/autograd.h"
#include "weft/ops/creation.h"
#include "weft/ops/elementwise.h"
#include "weft/ops/in_place.h"
#include "weft/ops/layout.h"
#include "weft/ops/linear.h"
#include "weft/ops/reduce.h"
#include "weft/replay.h"

namespace weft::test {
namespace {

class Compile : public DeviceTest {
 protected:
  using Tensors = std::vector<Tensor>;

  static Tensor draw(const Shape& shape, uint32_t seed, DType dtype = DType::f32) {
    return random_tensor(shape, seed, device(), dtype);
  }

  /// Checks fused results against eager ones, and returns how many kernels the fused ones took.
  static uint64_t check(const std::function<Tensors()>& f) {
    const uint64_t before = device().counters().dispatches;
    const Tensors fused = compile(f)();
    const uint64_t dispatches = device().counters().dispatches - before;
    const Tensors eager = f();
    for (size_t i = 0; i < eager.size(); ++i) {
      EXPECT_EQ(fused[i].dtype(), eager[i].dtype());
      // A GPU's compiler may join a product and a sum that were two kernels.
      EXPECT_TRUE(is_close(fused[i], eager[i], device().is_cpu() ? 0 : 2e-6)) << "result " << i;
    }
    return dispatches;
  }

  static void check_kernels(uint64_t expected, const std::function<Tensors()>& f) {
    const uint64_t dispatches = check(f);
    EXPECT_TRUE(device().is_cpu() || dispatches == expected) << dispatches << " kernels";
  }
};
WEFT_ON_EVERY_DEVICE(Compile);

TEST_P(Compile, AChainIsOneKernel) {
  for (const Shape& shape : {Shape{}, Shape{3, 1031}}) {
    const Tensor x = draw(shape, 1);
    const Tensor y = draw(shape, 2);
    check_kernels(1, [&] { return Tensors{tanh(exp(x * 0.5) + y) * x}; });
  }
  const Tensor none = draw({0, 3}, 1);
  check_kernels(0, [&] { return Tensors{exp(none) + 1}; });
}

TEST_P(Compile, SharedValuesBroadcastsAndSeveralResults) {
  const Tensor x = transpose(draw({3, 37}, 1));
  const Tensor row = draw({3}, 2);
  const Tensor column = draw({37, 1}, 3);
  check_kernels(1, [&] {
    const Tensor shared = sin(row) * x + square(column);
    return Tensors{where(shared > 0.5, shared, -x), shared, shared < column};
  });
  check_kernels(2, [&] {
    const Tensor small = exp(row) + 1;
    return Tensors{small * x - 1, small};
  });
}

TEST_P(Compile, EachStepRoundsToItsDtype) {
  const Tensor x = draw({67}, 1);
  check_kernels(1, [&] {
    const Tensor bytes = cast(x * 40, DType::i8) * 3;
    const Tensor words = cast(bytes, DType::u32) >> 3;
    return Tensors{
        cast(cast(x, DType::f16) * 3, DType::f32) - cast(cast(x, DType::bf16), DType::f32),
        maximum(floor_divide(bytes, 7), -5) % 4, minimum(words, 9U), (x > 0) + (x > 1)};
  });
}

TEST_P(Compile, MoreTensorsAndStepsThanOneKernelHolds) {
  Tensors terms;
  for (uint32_t seed = 0; seed < 33; ++seed) terms.push_back(draw({9}, seed));
  const uint64_t dispatches = check([&] {
    const Tensor early = abs(terms[0]);
    Tensor total = early;
    for (const Tensor& term : terms) total = total + term;
    return Tensors{total - early};
  });
  EXPECT_LE(dispatches, 8U);
  EXPECT_LE(check([&] {
              Tensor x = terms[0];
              for (int i = 0; i < 110; ++i) x = x + i;
              return Tensors{x};
            }),
            4U);
}

TEST_P(Compile, OtherOpsSeeTheValues) {
  const Tensor x = draw({5, 5}, 1);
  check([&] {
    const Tensor y = x * 2 + 1;
    const Tensor z = transpose(y * y) - y;
    const Tensor centred = matmul(z, y) - mean(z + 1, 1, true);
    return Tensors{centred * max(y - 1).item() + 1};
  });
}

TEST_P(Compile, ChangesInPlaceKeepTheirOrder) {
  check([&] {
    const Tensor x = draw({5}, 1);
    const Tensor before = x + 1;
    x *= 3;
    const Tensor after = x + 1;
    after += before;
    const Tensor last = before * x;
    x.write_bytes(std::vector<std::byte>(20));
    return Tensors{before, after, last, x + 1};
  });
}

TEST_P(Compile, FollowsCapturedTensorsAndNewArguments) {
  Tensor weight = full({}, 2, DType::f32, device());
  const auto f = compile([&](const Tensor& x, double shift) { return x * weight + shift; });
  EXPECT_EQ(f(full({}, 3, DType::f32, device()), 1).item(), 7);
  weight = full({}, 5, DType::f32, device());
  EXPECT_EQ(f(full({2}, 3, DType::i32, device()), 2).to_vector(), (std::vector<float>{17, 17}));
}

TEST_P(Compile, AnErrorLeavesFinishedResultsRight) {
  const Tensor x = draw({4}, 1);
  const Tensor other = draw({3}, 2);
  Tensor kept;
  const auto fails = compile([&] {
    kept = x * 2 + 1;
    return kept + other;
  });
  EXPECT_TRUE(throws<ShapeError>(fails, "do not broadcast"));
  EXPECT_TRUE(is_close(kept, x * 2 + 1, 1e-6));
}

TEST_P(Compile, BackwardIsOneKernelToo) {
  const Tensor x = set_requires_grad(draw({67}, 1));
  const Tensor y = set_requires_grad(draw({67}, 2));
  const Tensor seed = draw({67}, 3);
  const auto f = [&] { return tanh(x * y + 1) * x; };
  const Tensors expected = gradients(f(), {x, y}, {.seed = seed});
  const uint64_t before = device().counters().dispatches;
  backward(compile(f)(), {.seed = seed});
  const uint64_t dispatches = device().counters().dispatches - before;
  EXPECT_TRUE(device().is_cpu() || dispatches == 2) << dispatches;
  EXPECT_TRUE(is_close(grad(x), expected[0], 2e-6));
  EXPECT_TRUE(is_close(grad(y), expected[1], 2e-6));
}

TEST_P(Compile, ForwardModeAndSecondDerivatives) {
  const auto f = [](const Tensor& x) { return sum(sin(x * x) * x); };
  const Tensor x = draw({5}, 1);
  const Tensor along = draw({5}, 2);
  EXPECT_TRUE(is_close(hvp(compile(f), x, along), hvp(f, x, along), 1e-5));
}

TEST_P(Compile, WorksInsideAReplayedStep) {
  const Tensor x = full({4}, 1, DType::f32, device());
  Replay step(device(), compile([&] { assign(x, x * 2 + 1); }));
  for (int i = 0; i < 4; ++i) step.run();
  EXPECT_EQ(x.to_vector()[3], 31);
}

TEST_P(Compile, OperandsLargerThanABinding) {
  const Device small = device().is_cpu() ? device() : Device::gpu({.max_binding_bytes = 4096});
  const Tensor x = random_tensor({7, 500}, 1, small);
  const Tensor row = random_tensor({500}, 2, small);
  const auto f = [&] { return abs(x - row) + x; };
  EXPECT_TRUE(is_close(compile(f)(), f(), 0));
}

}  // namespace
}  // namespace weft::test
