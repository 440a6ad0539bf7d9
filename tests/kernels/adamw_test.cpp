#include "core/formulas.h"
#include "kernels/fixture.h"

namespace weft::test {
namespace {

using enum DType;
using enum Layout;

class AdamW : public KernelTest {
 protected:
  AdamWArgs fresh(int64_t n, DType dtype) {
    return {.parameters = input({n}, dtype, offset),
            .gradients = input({n}, dtype),
            .first_moment = tensor(Values(n), {n}, dtype),
            .second_moment = tensor(Values(n), {n}, dtype),
            .beta1 = 0.9,
            .beta2 = 0.999,
            .epsilon = 1e-3,
            .weight_decay = 0.5};
  }
};
WEFT_ON_EVERY_DEVICE(AdamW);

TEST_P(AdamW, FollowsTheFormulaOverSeveralSteps) {
  constexpr int64_t n = 2051;
  constexpr double rate = 0.125;
  constexpr double factor = 0.75;
  for (const DType dtype : float_dtypes()) {
    if (byte_size(dtype) < 4) continue;
    AdamWArgs args = fresh(n, dtype);
    args.half_copy = output({n}, f16, offset);
    Values p = values_of(args.parameters);
    Values m(n);
    Values v(n);
    for (const double step : {1, 2, 3, 5000}) {
      args.gradients = input({n}, dtype);
      args.step = tensor({rate, factor, step, 1}, {4}, dtype);
      const Values g = values_of(args.gradients);
      for (int64_t i = 0; i < n; ++i) {
        m[i] = 0.9 * m[i] + 0.1 * factor * g[i];
        v[i] = 0.999 * v[i] + 0.001 * std::pow(factor * g[i], 2);
        const double root = std::sqrt(v[i] / (1 - std::pow(0.999, step)));
        p[i] -= rate * (0.5 * p[i] + m[i] / (1 - std::pow(0.9, step)) / (root + 1e-3));
      }
      backend().adamw(args);
    }
    EXPECT_TRUE(matches(args.parameters, p, tolerance_of(dtype)));
    EXPECT_TRUE(matches(args.first_moment, m, tolerance_of(dtype)));
    EXPECT_TRUE(matches(args.second_moment, v, tolerance_of(dtype)));
    EXPECT_TRUE(matches(args.half_copy, p, tolerance_of(f16)));
  }
}

TEST_P(AdamW, ZeroGradientsOnlyDecay) {
  AdamWArgs args = fresh(5, f32);
  args.gradients = tensor(Values(5), {5});
  args.step = tensor({0.1, 1, 1, 1}, {4});
  Values expected = values_of(args.parameters);
  for (double& value : expected) value *= 0.95;
  backend().adamw(args);
  EXPECT_TRUE(matches(args.parameters, expected, 1e-6));
}

TEST_P(AdamW, ASkippedUpdateChangesNothing) {
  AdamWArgs args = fresh(5, f32);
  args.gradients = tensor({inf, not_a_number, 1, 2, 3}, {5});
  args.step = tensor({0.1, not_a_number, 0, 0}, {4});
  const Values before = values_of(args.parameters);
  backend().adamw(args);
  EXPECT_TRUE(matches(args.parameters, before, 0));
  EXPECT_TRUE(matches(args.first_moment, Values(5), 0));
  EXPECT_TRUE(matches(args.second_moment, Values(5), 0));
}

}  // namespace
}  // namespace weft::test
