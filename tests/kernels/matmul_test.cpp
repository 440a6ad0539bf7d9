#include "kernels/fixture.h"

namespace weft::test {
namespace {

using enum DType;
using enum Layout;

double activate(Activation activation, double z) {
  switch (activation) {
    case Activation::relu:
      return std::max(z, 0.0);
    case Activation::gelu:
      return z * (1 + std::erf(z / std::sqrt(2.0))) / 2;
    case Activation::gelu_tanh:
      return z * (1 + std::tanh(0.7978845608028654 * (z + 0.044715 * z * z * z))) / 2;
    case Activation::silu:
      return z / (1 + std::exp(-z));
    default:
      return z;
  }
}

struct Size {
  int64_t m, k, n;
};

class Matmul : public KernelTest {
 protected:
  // b is scaled so that results are near 1.
  MatmulArgs operands(Size size, DType a, Layout a_layout, DType b, Layout b_layout,
                      DType out = f32, int64_t batch = 1) {
    return {.a = input({batch, size.m, size.k}, a, a_layout),
            .b = input({batch, size.k, size.n}, b, b_layout, 1 / std::sqrt(size.k)),
            .out = output({batch, size.m, size.n}, out)};
  }

  static Values product(const MatmulArgs& args) {
    const int64_t m = args.a.size(1);
    const int64_t k = args.a.size(2);
    const int64_t n = args.b.size(2);
    const Values a = args.norm ? norm_of(values_of(args.a), k, *args.norm) : values_of(args.a);
    const Values columns = values_of(view::transpose(args.b));
    const Values bias = args.bias.defined() ? values_of(args.bias) : Values(n);
    Values z(args.a.size(0) * m * n);
    for (int64_t i = 0; i < std::ssize(z); ++i) {
      const double* const row = &a[i / n * k];
      const double* const column = &columns[(i / n / m * n + i % n) * k];
      double sum = bias[i % n];
      for (int64_t j = 0; j < k; ++j) sum += row[j] * column[j];
      z[i] = sum;
    }
    return z;
  }

  static void check(const MatmulArgs& args) {
    SCOPED_TRACE(message("{} strides {} times {} strides {} to {}", describe(args.a),
                         args.a.strides(), describe(args.b), args.b.strides(), args.out.dtype()));
    const Values z = product(args);
    Values expected = args.residual.defined() ? values_of(args.residual) : Values(args.out.numel());
    const int64_t n = args.out.size(2);
    for (int64_t i = 0; i < std::ssize(expected); ++i) {
      const int64_t at = args.gated ? i + i / n * n : i;
      expected[i] += activate(args.activation, z[at]) * (args.gated ? z[at + n] : 1);
    }
    const bool may_round_a = !device().is_cpu() && args.b.dtype() == f16;
    const double tolerance = tolerance_of(args.out.dtype()) + (may_round_a ? 3e-3 : 0);
    backend().matmul(args);
    EXPECT_TRUE(matches(args.out, expected, tolerance));
    if (args.pre_activation.defined()) {
      EXPECT_TRUE(matches(args.pre_activation, z, tolerance));
    }
  }

  void check_transposes(Size size, DType a, DType b) {
    for (const Layout a_layout : {dense, transposed}) {
      for (const Layout b_layout : {dense, transposed}) {
        check(operands(size, a, a_layout, b, b_layout));
      }
    }
  }
};
WEFT_ON_EVERY_DEVICE(Matmul);

constexpr Size few_and_many_rows[] = {{1, 64, 40}, {3, 37, 21}, {24, 64, 40}, {19, 37, 21}};

TEST_P(Matmul, FewRows) {
  for (const Size size : {Size{1, 1, 1},
                          {1, 768, 72},
                          {1, 131, 67},
                          {2, 8, 1100},
                          {5, 264, 24},
                          {7, 45, 3},
                          {8, 96, 136}}) {
    for (const DType b : {f32, f16}) check_transposes(size, f32, b);
  }
}

TEST_P(Matmul, ManyRows) {
  for (const Size size :
       {Size{13, 1, 1}, {9, 40, 17}, {13, 401, 17}, {16, 32, 8}, {67, 45, 131}, {136, 72, 144}}) {
    check_transposes(size, f32, f32);
    check_transposes(size, f32, f16);
    check_transposes(size, f16, f16);
  }
}

TEST_P(Matmul, SeveralTilesAlongEachAxis) {
  for (const Size size : {Size{144, 16, 520}, {40, 1048, 48}, {128, 64, 128}}) {
    for (const DType b : {f32, f16}) check(operands(size, f32, dense, b, transposed));
  }
}

// The CPU swaps the operands of the first, and cuts the others into bands and steps along K.
TEST_P(Matmul, EpiloguesAfterSeveralStepsAlongK) {
  if (!device().is_cpu()) return;
  for (const Size size : {Size{70, 530, 405}, {101, 530, 80}, {101, 530, 75}}) {
    for (const Layout a : {dense, transposed}) {
      MatmulArgs args = operands(size, f32, a, f16, transposed);
      args.bias = input({size.n});
      args.out = args.residual = input(args.out.shape());
      check(args);
      args.activation = Activation::gelu_tanh;
      check(args);
      args.pre_activation = output(args.out.shape());
      check(args);
    }
  }
}

TEST_P(Matmul, EveryDtype) {
  for (const Size size : few_and_many_rows) {
    for (const DType dtype : float_dtypes()) {
      check(operands(size, f32, dense, dtype, transposed));
      check(operands(size, dtype, dense, dtype, dense, dtype));
    }
  }
}

TEST_P(Matmul, StridedViewsAndPaddedResults) {
  for (const Size size : few_and_many_rows) {
    for (const Layout layout : {offset, padded, aligned, spaced}) {
      for (const DType dtype : {f32, f16}) {
        MatmulArgs args = operands(size, dtype, layout, dtype, layout);
        args.out = output(args.out.shape(), dtype, layout == spaced ? padded : layout);
        check(args);
        args.b = view::transpose(input({1, size.n, size.k}, dtype, layout, 0.15));
        check(args);
      }
    }
  }
}

TEST_P(Matmul, Batches) {
  for (const Size size : few_and_many_rows) {
    for (const DType dtype : {f32, f16}) {
      MatmulArgs args = operands(size, f32, dense, dtype, transposed, f32, 3);
      check(args);
      args.b = view::broadcast(view::narrow(args.b, 0, 1, 1), args.b.shape());
      args.a = view::transpose(input({size.m, 3, size.k}), 0, 1);
      args.residual = input(args.out.shape());
      check(args);
    }
  }
}

TEST_P(Matmul, BiasAndActivations) {
  using enum Activation;
  for (const Size size : {Size{2, 64, 40}, {19, 40, 21}}) {
    for (const Activation activation : {none, relu, gelu, gelu_tanh, silu}) {
      const DType dtype = activation == gelu_tanh ? f16 : f32;
      MatmulArgs args = operands(size, f32, dense, dtype, transposed);
      args.bias = input({size.n}, dtype, offset);
      args.activation = activation;
      check(args);
    }
  }
}

TEST_P(Matmul, ResidualMayBeTheResult) {
  for (const Size size : few_and_many_rows) {
    for (const DType b : {f32, f16}) {
      MatmulArgs args = operands(size, f32, dense, b, transposed);
      args.residual = input(args.out.shape(), f32, transposed);
      check(args);
      args.out = args.residual = input(args.out.shape());
      check(args);
    }
  }
}

TEST_P(Matmul, EveryOptionTogether) {
  for (const Size size : few_and_many_rows) {
    for (const DType dtype : float_dtypes()) {
      const DType wide = compute_dtype(dtype);
      const RowNorm norm{input({size.k}, wide), input({size.k}, wide)};
      MatmulArgs args = operands(size, wide, dense, dtype, transposed);
      args.norm = &norm;
      args.bias = input({size.n}, wide);
      args.activation = Activation::gelu_tanh;
      args.residual = input(args.out.shape(), wide);
      args.out = output(args.out.shape(), wide, aligned);
      args.pre_activation = output(args.out.shape(), wide, aligned);
      check(args);
    }
  }
}

TEST_P(Matmul, NormsWithoutBiasOrGain) {
  for (const Size size : few_and_many_rows) {
    for (const RowNorm& norm : {RowNorm{}, RowNorm{.gain = input({size.k}), .centred = false}}) {
      MatmulArgs args = operands(size, f32, padded, f32, transposed);
      args.norm = &norm;
      check(args);
    }
  }
}

TEST_P(Matmul, Gated) {
  for (const Size size : few_and_many_rows) {
    const bool is_whole = size.n % 8 == 0;
    const RowNorm norm{.gain = input({size.k}, f32, dense, 0.5), .centred = false};
    MatmulArgs args =
        operands({size.m, size.k, 2 * size.n}, f32, dense, is_whole ? f16 : f32, transposed);
    args.out = output({1, size.m, size.n}, f32, is_whole ? dense : padded);
    args.norm = is_whole ? &norm : nullptr;
    args.activation = is_whole ? Activation::silu : Activation::gelu;
    args.gated = true;
    check(args);
  }
}

TEST_P(Matmul, HalfProductsAreSummedInF32) {
  for (const int64_t m : {1, 16}) {
    const Tensor out = output({1, m, 8});
    backend().matmul({tensor(Values(m * 1024, 16), {1, m, 1024}, f16),
                      tensor(Values(8192, 8), {1, 1024, 8}, f16, transposed), out});
    EXPECT_TRUE(matches(out, Values(m * 8, 131072), 0));
  }
}

}  // namespace
}  // namespace weft::test
