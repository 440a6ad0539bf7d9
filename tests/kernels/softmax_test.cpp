#include "kernels/fixture.h"

namespace weft::test {
namespace {

using enum DType;
using enum Layout;

class Softmax : public KernelTest {
 protected:
  static void check(const Tensor& x) {
    SCOPED_TRACE(message("{}, strides {}", describe(x), x.strides()));
    const Values all = values_of(x);
    for (const bool log : {false, true}) {
      Values expected;
      for (int64_t r = 0; r < x.size(0); ++r) {
        const Values row = row_of(all, r, x.size(1));
        const double total = log_sum_exp(row);
        for (const double v : row) expected.push_back(log ? v - total : std::exp(v - total));
      }
      const Tensor out = output(x.shape(), x.dtype(), offset);
      backend().softmax({x, out, log});
      EXPECT_TRUE(matches(out, expected, tolerance_of(x.dtype()))) << "log " << log;
    }
  }

  static void check_loss(const Tensor& logits, const Values& targets, const Tensor& d_logits) {
    SCOPED_TRACE(message("{}, strides {}", describe(logits), logits.strides()));
    constexpr double scale = 8;
    const int64_t rows = logits.size(0);
    const int64_t n = logits.size(1);
    const Values all = values_of(logits);
    Values losses(rows);
    Values gradient(all.size());
    for (int64_t r = 0; r < rows; ++r) {
      if (targets[r] < 0) continue;
      const int64_t target = std::min(static_cast<int64_t>(targets[r]), n - 1);
      const Values p = softmax_of(row_of(all, r, n));
      losses[r] = -std::log(p[target]);
      for (int64_t i = 0; i < n; ++i) gradient[r * n + i] = scale * (p[i] - (i == target));
    }
    const DType wide = compute_dtype(logits.dtype());
    const Tensor out = output({rows}, wide, offset);
    backend().cross_entropy({logits, ints(targets, {rows}), out, d_logits,
                             d_logits.defined() ? tensor({scale}, {1}, wide, offset) : Tensor()});
    EXPECT_TRUE(matches(out, losses, tolerance_of(wide)));
    if (d_logits.defined()) {
      EXPECT_TRUE(matches(d_logits, gradient, tolerance_of(d_logits.dtype())));
    }
  }
};
WEFT_ON_EVERY_DEVICE(Softmax);

TEST_P(Softmax, AnyLength) {
  for (const int64_t n : {1, 2, 7, 64, 257, 5003}) check(input({3, n}, f32, dense, 4));
}

TEST_P(Softmax, AnyDtypeAndView) {
  for (const DType dtype : float_dtypes()) {
    for (const Layout layout : {padded, transposed}) check(input({5, 37}, dtype, layout, 3));
  }
}

TEST_P(Softmax, LargeAndInfiniteLogits) {
  check(tensor({900, 900, -900, -900, 0, -inf, -inf, -inf, 100, -100}, {5, 2}));
}

TEST_P(Softmax, MoreRowsThanAnAxisHasWorkgroups) { check(input({70000, 2})); }

TEST_P(Softmax, CrossEntropyAndItsGradient) {
  for (const DType dtype : float_dtypes()) {
    for (const int64_t n : {1, 65, 1003}) {
      const Shape shape = {5, n};
      const Values targets = {0, n - 1.0, -100, std::floor(n / 2.0), n + 5.0};
      check_loss(input(shape, dtype, transposed, 3), targets, {});
      check_loss(input(shape, dtype, padded, 3), targets, output(shape, dtype, padded));
      const Tensor logits = input(shape, dtype, aligned, 3);
      check_loss(logits, targets, logits);
    }
  }
}

TEST_P(Softmax, CrossEntropyOfEqualLogits) {
  const Tensor loss = output({1});
  backend().cross_entropy({tensor(Values(50257, 3), {1, 50257}), ints({50256}, {1}), loss});
  EXPECT_TRUE(matches(loss, {10.824905}, 1e-6));
}

TEST_P(Softmax, CrossEntropyWithMaskedLogits) {
  check_loss(tensor({900, -inf, 901, -inf, -inf, -inf}, {2, 3}), {0, -1}, output({2, 3}));
}

}  // namespace
}  // namespace weft::test
