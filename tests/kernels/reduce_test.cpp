#include "kernels/fixture.h"

namespace weft::test {
namespace {

using enum DType;
using enum Layout;

double reference(Reduction reduction, const Values& x, double scale) {
  const bool largest = reduction == Reduction::max || reduction == Reduction::argmax;
  double total = 0;
  size_t best = 0;
  for (size_t i = 0; i < x.size(); ++i) {
    total += reduction == Reduction::sum ? x[i] : x[i] * x[i];
    const bool wins = std::isnan(x[i]) || (largest ? x[i] > x[best] : x[i] < x[best]);
    if (wins && !std::isnan(x[best])) best = i;
  }
  if (reduction == Reduction::sum || reduction == Reduction::sum_of_squares) return total * scale;
  return reduction == Reduction::max || reduction == Reduction::min ? x[best]
                                                                    : static_cast<double>(best);
}

class Reduce : public KernelTest {
 protected:
  static void check(Reduction reduction, const Tensor& x, double scale = 1) {
    SCOPED_TRACE(message("reduction {} of {}, strides {}", static_cast<int>(reduction), describe(x),
                         x.strides()));
    const bool indexes = reduction == Reduction::argmax || reduction == Reduction::argmin;
    const Tensor out = output({x.size(0), x.size(2)}, indexes ? i32 : x.dtype(), offset);
    const Values lines = values_of(view::transpose(x));
    Values expected(out.numel());
    for (int64_t i = 0; i < out.numel(); ++i) {
      expected[i] = reference(reduction, row_of(lines, i, x.size(1)), scale);
    }
    backend().reduce({reduction, x, out, scale});
    EXPECT_TRUE(matches(out, expected, tolerance_of(out.dtype())));
  }

  static void check_all(const Tensor& x, double scale = 1) {
    for (const Reduction reduction : {Reduction::sum, Reduction::sum_of_squares})
      check(reduction, x, scale);
    for (const Reduction reduction :
         {Reduction::max, Reduction::min, Reduction::argmax, Reduction::argmin})
      check(reduction, x);
  }
};
WEFT_ON_EVERY_DEVICE(Reduce);

TEST_P(Reduce, AwkwardShapesAndLayouts) {
  for (const Shape& shape : {Shape{1, 1, 1}, Shape{5, 33, 1}, Shape{2, 1031, 1}, Shape{3, 7, 5},
                             Shape{2, 601, 37}, Shape{1, 3, 1100}, Shape{1, 40001, 1}}) {
    for (const Layout layout : {dense, padded, transposed}) {
      check_all(input(shape, f32, layout), 1 / std::sqrt(shape[1]));
    }
  }
}

TEST_P(Reduce, EveryFloatDtype) {
  for (const DType dtype : float_dtypes()) {
    check_all(input({3, 129, 1}, dtype, offset), 0.5);
    check_all(input({2, 17, 9}, dtype));
  }
}

TEST_P(Reduce, Integers) {
  for (const Shape& shape : {Shape{2, 77, 1}, Shape{2, 5, 9}})
    check_all(input(shape, i32, dense, 50));
  check(Reduction::sum, ints({16777217, 2, -4}, {1, 3, 1}));  // not exact in f32
  check(Reduction::max, tensor({1, 4e9, 7}, {1, 3, 1}, u32));
  const Tensor count = output({1, 1}, i32);
  backend().reduce({Reduction::sum, tensor(Values(300, 1), {1, 300, 1}, boolean), count});
  EXPECT_TRUE(matches(count, {300}, 0));
}

TEST_P(Reduce, ProductsAndCentres) {
  for (const Shape& shape : {Shape{2, 9001, 1}, Shape{1, 1001, 9}}) {
    const Shape results = {shape[0], shape[2]};
    Values x(shape.numel(), 1);
    for (const int64_t at : {0, 4500, 8991}) x[at] = -2;  // in the first line of either shape
    const auto expect = [&](ReduceArgs args, double first, double others, double tolerance) {
      args.x = tensor(x, shape);
      args.out = output(results);
      backend().reduce(args);
      Values expected(results.numel(), others);
      expected[0] = first;
      EXPECT_TRUE(matches(args.out, expected, tolerance));
    };
    expect({.reduction = Reduction::product}, -8, 1, 0);
    expect({.reduction = Reduction::spread}, 27 - 81.0 / shape[1], 0, 1e-5);
  }
}

TEST_P(Reduce, SumsOfOneToNAreExact) {
  for (const int64_t n : {7, 33, 129, 257}) {
    Values x(n);
    for (int64_t i = 0; i < n; ++i) x[i] = i + 1;
    const Tensor out = output({1, 1});
    backend().reduce({Reduction::sum, tensor(x, {1, n, 1}), out});
    EXPECT_TRUE(matches(out, {n * (n + 1) / 2.0}, 0));
  }
}

TEST_P(Reduce, LongSumsLoseNothing) {
  for (const DType dtype : {f32, f16}) {
    const Tensor out = output({1, 1});
    backend().reduce({Reduction::sum, tensor(Values(70000, 1), {1, 70000, 1}, dtype), out});
    EXPECT_TRUE(matches(out, {70000}, 0));
  }
  // One running f32 total would be off by a percent.
  const Tensor tenth = tensor({0.1}, {1, 1, 1});
  for (const Shape& shape : {Shape{1, 2000000, 1}, Shape{1, 200000, 8}}) {
    const Tensor out = output({1, shape[2]});
    backend().reduce({Reduction::sum, view::contiguous(view::broadcast(tenth, shape)), out});
    EXPECT_TRUE(matches(out, Values(shape[2], 0.1 * shape[1]), 1e-5));
  }
}

TEST_P(Reduce, NanWinsAndTiesTakeTheLowestIndex) {
  for (const Shape& shape : {Shape{1, 3000, 1}, Shape{1, 300, 10}}) {
    for (const double special : {not_a_number, inf, -inf, 2.0, -2.0}) {
      Values x(3000, 1);
      x[1230] = x[1240] = x[2990] = special;
      for (const Reduction r :
           {Reduction::max, Reduction::min, Reduction::argmax, Reduction::argmin})
        check(r, tensor(x, shape));
    }
    for (const Reduction r : {Reduction::max, Reduction::argmax})
      check(r, tensor(Values(3000, -inf), shape));
  }
}

}  // namespace
}  // namespace weft::test
