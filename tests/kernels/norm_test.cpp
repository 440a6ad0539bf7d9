#include "kernels/fixture.h"

namespace weft::test {
namespace {

using enum DType;
using enum Layout;

class Norm : public KernelTest {
 protected:
  static void check(const NormArgs& args, double tolerance = 0) {
    SCOPED_TRACE(message("{}, strides {}", describe(args.x), args.x.strides()));
    const Values expected = norm_of(values_of(args.x), args.x.size(1), args.norm);
    backend().norm(args);
    EXPECT_TRUE(matches(args.out, expected, std::max(tolerance, tolerance_of(args.out.dtype()))));
  }

  // Through the full Jacobian, which shares no step with the kernels' shortcut.
  static void check_backward(const NormBackwardArgs& args) {
    SCOPED_TRACE(message("{}, centred {}", describe(args.x), args.norm.centred));
    const int64_t n = args.x.size(1);
    const Values x = values_of(args.x);
    const Values unit = norm_of(x, n, {.epsilon = args.norm.epsilon, .centred = args.norm.centred});
    const Values gain = args.norm.gain.defined() ? values_of(args.norm.gain) : Values(n, 1);
    const Values d_out = values_of(args.d_out);
    Values d_x = args.addend.defined() ? values_of(args.addend) : Values(x.size());
    Values d_gain(n);
    Values d_bias(n);
    for (size_t at = 0; at < x.size(); at += n) {
      const double scale = (unit[at] - unit[at + 1]) / (x[at] - x[at + 1]);
      for (int64_t i = 0; i < n; ++i) {
        d_gain[i] += d_out[at + i] * unit[at + i];
        d_bias[i] += d_out[at + i];
        for (int64_t j = 0; j < n; ++j) {
          const double slope = (i == j) - (args.norm.centred + unit[at + i] * unit[at + j]) / n;
          d_x[at + j] += d_out[at + i] * gain[i] * slope * scale;
        }
      }
    }
    backend().norm_backward(args);
    const auto expect = [](const Tensor& actual, const Values& expected) {
      if (!actual.defined()) return;
      EXPECT_TRUE(matches(actual, expected, 2 * tolerance_of(actual.dtype())));
    };
    expect(args.d_x, d_x);
    expect(args.d_gain, d_gain);
    expect(args.d_bias, d_bias);
    expect(args.out, norm_of(x, n, args.norm));
  }
};
WEFT_ON_EVERY_DEVICE(Norm);

TEST_P(Norm, AnyLength) {
  for (const int64_t n : {1, 2, 7, 64, 257, 768, 1757, 5003}) {
    check({input({3, n}), {input({n}), input({n})}, output({3, n})});
  }
}

TEST_P(Norm, OptionalParameters) {
  const Tensor x = input({5, 33});
  for (const bool centred : {true, false}) {
    check({x, {.centred = centred}, output({5, 33})});
    check({x, {.gain = input({33}), .epsilon = 0.1, .centred = centred}, output({5, 33})});
    check({x, {.bias = input({33}), .centred = centred}, output({5, 33})});
  }
}

TEST_P(Norm, AnyDtypeAndView) {
  for (const DType dtype : float_dtypes()) {
    for (const Layout layout : {dense, padded, transposed, spaced}) {
      const RowNorm norm{input({37}, dtype, layout), input({37}, dtype, offset)};
      check({input({5, 37}, dtype, layout), norm, output({5, 37}, dtype, layout)});
    }
  }
  check({input({4, 64}), {input({64}), input({64})}, output({4, 64}, f16)});
}

TEST_P(Norm, InPlace) {
  for (const DType dtype : {f32, f16}) {
    const Tensor x = input({3, 601}, dtype, padded);
    check({x, {input({601}), input({601})}, x});
  }
}

TEST_P(Norm, LargeMeanDoesNotCancelTheVariance) {
  Values x = values_of(input({768}));
  for (double& value : x) value += 1000;
  check({tensor(x, {1, 768}), {}, output({1, 768})}, 5e-4);  // f32 steps by 6e-5 at 1000
}

TEST_P(Norm, BackwardWithEveryOption) {
  for (const DType dtype : float_dtypes()) {
    for (const Shape& shape : {Shape{1, 5}, Shape{3, 301}, Shape{131, 24}}) {
      const DType wide = compute_dtype(dtype);
      check_backward({.x = input(shape, dtype, padded),
                      .norm = {input({shape[1]}, wide), input({shape[1]}, wide)},
                      .d_out = input(shape, dtype, transposed),
                      .addend = input(shape, dtype),
                      .d_x = output(shape, dtype),
                      .d_gain = output({shape[1]}, wide, offset),
                      .d_bias = output({shape[1]}, wide, offset),
                      .out = output(shape, dtype)});
    }
  }
}

// A GPU sums such rows as it goes, several octets a thread if they are many.
TEST_P(Norm, BackwardOverRowsThatShareAWorkgroup) {
  for (const Shape& shape : {Shape{19, 125}, Shape{2115, 136}}) {
    Values d_out = values_of(input(shape));
    for (double& value : d_out) value /= std::sqrt(shape[0]);
    check_backward({.x = input(shape),
                    .norm = {.gain = input({shape[1]}), .epsilon = 0},
                    .d_out = tensor(d_out, shape),
                    .d_x = output(shape),
                    .d_gain = output({shape[1]}),
                    .d_bias = output({shape[1]}),
                    .out = output(shape, f16)});
  }
}

TEST_P(Norm, BackwardWithFewOptions) {
  const Shape shape = {9, 40};
  const Tensor x = input(shape);
  check_backward({.x = x, .d_out = input(shape), .d_x = output(shape)});
  check_backward({.x = x, .d_out = input(shape), .d_x = output(shape), .d_bias = output({40})});
  check_backward({.x = x,
                  .norm = {.gain = input({40}), .centred = false},
                  .d_out = view::broadcast(input({1}), shape),
                  .d_x = output(shape),
                  .d_gain = output({40})});
}

}  // namespace
}  // namespace weft::test
