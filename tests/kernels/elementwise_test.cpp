#include <optional>

#include "core/formulas.h"
#include "kernels/fixture.h"

namespace weft::test {
namespace {

using enum DType;
using enum Layout;

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double normal_cdf(double x) { return std::erfc(-x / std::sqrt(2.0)) / 2; }
const double root_two_over_pi = std::sqrt(2 / std::acos(-1.0));
double gelu_tanh_term(double x) { return std::tanh(root_two_over_pi * (x + 0.044715 * x * x * x)); }

// Each formula as a textbook states it, apart from the table that the back ends are made from.
// The Python suite holds the others against NumPy.
std::optional<double> reference(Formula formula, double a, double b, double c) {
  using F = Formula;
  const double t = gelu_tanh_term(a);
  // clang-format off
  switch (formula) {
    case F::conj:
    case F::copy: return a;
    case F::negative: return -a;
    case F::abs: return std::abs(a);
    case F::sign: return (a > 0) - (a < 0);
    case F::square: return a * a;
    case F::floor: return std::floor(a);
    case F::sqrt: return std::sqrt(a);
    case F::rsqrt: return 1 / std::sqrt(a);
    case F::exp: return std::exp(a);
    case F::log: return std::log(a);
    case F::sin: return std::sin(a);
    case F::cos: return std::cos(a);
    case F::tanh: return std::tanh(a);
    case F::erf: return std::erf(a);
    case F::sigmoid: return sigmoid(a);
    case F::softplus: return std::log(1 + std::exp(a));
    case F::is_finite: return std::isfinite(a);
    case F::relu: return std::max(a, 0.0);
    case F::gelu: return a * normal_cdf(a);
    case F::gelu_tanh: return a * (1 + t) / 2;
    case F::silu: return a * sigmoid(a);
    case F::leaky_relu: return a > 0 ? a : a * b;
    case F::elu: return a > 0 ? a : b * (std::exp(a) - 1);
    case F::relu_backward: return a > 0 ? b : 0;
    case F::gelu_backward:
      return b * (normal_cdf(a) + a * std::exp(-a * a / 2) * root_two_over_pi / 2);
    case F::gelu_tanh_backward:
      return b * (1 + t + a * (1 - t * t) * root_two_over_pi * (1 + 3 * 0.044715 * a * a)) / 2;
    case F::silu_backward: return b * (sigmoid(a) + a * sigmoid(a) * sigmoid(-a));
    case F::swiglu: return *reference(F::silu, a, 0, 0) * b;
    case F::swiglu_backward: return *reference(F::silu_backward, a, b, 0) * c;
    case F::add: return a + b;
    case F::subtract: return a - b;
    case F::multiply: return a * b;
    case F::divide: return a / b;
    case F::pow: return std::pow(a, b);
    case F::maximum: return std::isnan(a + b) ? not_a_number : std::max(a, b);
    case F::minimum: return std::isnan(a + b) ? not_a_number : std::min(a, b);
    case F::equal: return a == b;
    case F::not_equal: return a != b;
    case F::less: return a < b;
    case F::less_equal: return a <= b;
    case F::where: return a != 0 ? b : c;
    case F::multiply_add: return a * b + c;
    default: return std::nullopt;
  }
  // clang-format on
}

#define WEFT_ROW(name, ...) Formula::name,
constexpr Formula all_formulas[] = {WEFT_FORMULAS(WEFT_ROW)};
#undef WEFT_ROW

class Elementwise : public KernelTest {
 protected:
  static void check(Formula formula, std::vector<Operand> inputs, DType compute, const Tensor& out,
                    double tolerance) {
    const FormulaInfo& about = formula_info(formula);
    SCOPED_TRACE(message("{} in {} to {}", about.name, compute, describe(out)));
    inputs.resize(about.operands, 0);
    std::vector<Values> x(3, Values(out.numel()));
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Operand& operand = inputs[i];
      x[i] = operand.tensor.defined() ? values_of(operand.tensor)
                                      : Values(out.numel(), operand.number);
    }
    Values expected(out.numel());
    for (size_t i = 0; i < expected.size(); ++i) {
      expected[i] = reference(formula, x[0][i], x[1][i], x[2][i]).value();
    }
    backend().elementwise(formula, inputs, compute, out);
    EXPECT_TRUE(matches(out, expected, tolerance));
  }

  static void check_copy(const Tensor& source, const Tensor& out, const Values& expected) {
    view::copy(source, out);
    EXPECT_TRUE(matches(out, expected, 0)) << describe(source) << " to " << describe(out);
  }

  static std::vector<DType> all_dtypes() {
    std::vector<DType> dtypes = {boolean, u8, i8, u16, i16, u32, i32, f16, bf16, f32};
    if (device().is_cpu()) dtypes.insert(dtypes.end(), {u64, i64, f8_e4m3, f8_e5m2, f64});
    return dtypes;
  }
};
WEFT_ON_EVERY_DEVICE(Elementwise);

TEST_P(Elementwise, FormulasOnReals) {
  constexpr int64_t n = 203;
  Values a = values_of(input({n}, f32, dense, 2));
  Values b = values_of(input({n}));
  Values positive = a;
  for (double& value : positive) value = std::abs(value) + 0.01;
  a[5] = 0;
  b[7] = a[7];
  for (const DType dtype : float_dtypes()) {
    if (byte_size(dtype) < 4) continue;
    for (const Formula f : all_formulas) {
      const bool needs_positive =
          f == Formula::sqrt || f == Formula::rsqrt || f == Formula::log || f == Formula::pow;
      if (!reference(f, 0, 0, 0)) continue;
      check(f,
            {tensor(needs_positive ? positive : a, {n}, dtype), tensor(b, {n}, dtype),
             input({n}, dtype)},
            dtype, output({n}, dtype), tolerance_of(dtype));
    }
  }
}

TEST_P(Elementwise, FormulasOnIntegers) {
  const Tensor a = ints({-7, 0, 3, 40000, -1, 5, 5}, {7});
  const Tensor b = ints({2, -9, 3, 50000, 0, -5, 6}, {7});
  for (const Formula formula : all_formulas) {
    if (formula_info(formula).domain != FormulaDomain::any) continue;
    if (formula == Formula::pow || !reference(formula, 0, 0, 0)) continue;
    check(formula, {a, b, 11}, i32, output({7}, i32), 0);
  }
  const Tensor large = tensor({4e9, 1, 2147483648.0}, {3}, u32);
  check(Formula::maximum, {large, 2}, u32, output({3}, u32), 0);
  check(Formula::less, {large, 3e9}, u32, output({3}, boolean), 0);
}

TEST_P(Elementwise, ActivationsSaturate) {
  using F = Formula;
  const Tensor x = tensor({-200, -90, -20, -1e-4, 0, 1e-4, 20, 90, 200}, {9});
  for (const F formula : {F::tanh, F::erf, F::sigmoid, F::softplus, F::gelu, F::gelu_tanh, F::silu,
                          F::elu, F::gelu_backward, F::gelu_tanh_backward, F::silu_backward}) {
    check(formula, {x, 1}, f32, output({9}), 1e-6);
  }
}

TEST_P(Elementwise, NonFiniteValues) {
  const Tensor x = tensor({not_a_number, inf, -inf, 1, -3e38}, {5});
  check(Formula::is_finite, {x}, f32, output({5}, boolean), 0);
  for (const Formula formula : {Formula::maximum, Formula::minimum}) {
    check(formula, {x, tensor({0, 0, 0, not_a_number, 0}, {5})}, f32, output({5}), 0);
  }
}

TEST_P(Elementwise, PowerOfNegativeAndZeroBases) {
  check(Formula::pow, {tensor({-2, -2, 0, 0, 5, -1.5}, {6}), tensor({2, 3, 0, 2, 0, -1}, {6})}, f32,
        output({6}), 1e-5);
}

TEST_P(Elementwise, AnyLayouts) {
  const Layout layouts[] = {dense, offset, padded, aligned, transposed, spaced};
  for (const Shape& shape : {Shape{1}, Shape{2051}, Shape{3, 5, 33}, Shape{2, 3, 2, 40, 3}}) {
    for (int i = 0; i < 6; ++i) {
      SCOPED_TRACE(to_string(layouts[i]));
      check(Formula::subtract, {input(shape, f32, layouts[i]), input(shape, f32, layouts[5 - i])},
            f32, output(shape, f32, layouts[(i + 2) % 6]), 1e-6);
    }
  }
  check(Formula::add, {input({}), 2}, f32, output({}), 1e-6);
}

TEST_P(Elementwise, BroadcastsAndMixesDtypes) {
  const Shape shape = {3, 7, 37};
  const Tensor row = view::broadcast(input({37}, f16), shape);
  const Tensor column = view::broadcast(input({7, 1}, bf16), shape);
  for (const DType dtype : float_dtypes()) {
    check(Formula::multiply_add, {row, column, input(shape, dtype)}, compute_dtype(dtype),
          output(shape, dtype, padded), tolerance_of(dtype));
  }
  const Tensor mask = view::broadcast(tensor({1, 0, 1}, {3, 1, 1}, boolean), shape);
  check(Formula::where, {mask, row, -inf}, f32, output(shape), 0);
}

TEST_P(Elementwise, InPlace) {
  for (const DType dtype : float_dtypes()) {
    for (const Layout layout : {dense, padded}) {
      const Tensor x = input({5, 301}, dtype, layout);
      check(Formula::add, {x, x}, compute_dtype(dtype), x, 0);
    }
  }
}

TEST_P(Elementwise, CopiesKeepEveryBit) {
  std::vector<uint16_t> patterns(65536);
  for (size_t i = 0; i < patterns.size(); ++i) patterns[i] = i * 40503;
  const Tensor bits = Tensor::from(patterns, {65536}, device());
  for (const DType dtype : {u8, f16, bf16, f32}) {
    const Tensor flat = view::reinterpret(bits, dtype);
    const Tensor x = view::reshape(flat, {128, flat.numel() / 128});
    const Tensor back = view::contiguous(view::transpose(view::contiguous(view::transpose(x))));
    EXPECT_TRUE(view::reinterpret(back, u16).to_vector<uint16_t>() == patterns) << to_string(dtype);
  }
}

TEST_P(Elementwise, TransposingCopiesConvert) {
  for (const DType from : float_dtypes()) {
    const Tensor x = input({2, 67, 261}, from, transposed);
    for (const DType to : {f32, f16}) {
      check(Formula::copy, {x}, compute_dtype(from), output(x.shape(), to), tolerance_of(to));
    }
  }
}

TEST_P(Elementwise, ConvertsToAndFromEveryDtype) {
  const Values exact = {0, 1, 2, 3, 96, 0, 7};
  const Values truth = {0, 1, 1, 1, 1, 0, 1};
  for (const DType dtype : all_dtypes()) {
    const Values& expected = dtype == boolean ? truth : exact;
    for (const DType other : {f32, i32}) {
      check_copy(tensor(exact, {7}, other), output({7}, dtype, offset), expected);
      check_copy(tensor(exact, {7}, dtype, offset), output({7}, other), expected);
    }
  }
}

TEST_P(Elementwise, CastsTruncateWrapAndSaturate) {
  check_copy(tensor({-1.9, 1.9, 3e9, -3e9}, {4}), output({4}, i32),
             {-1, 1, 2147483647, -2147483648.0});
  check_copy(tensor({-5, 3e9, 5e9}, {3}), output({3}, u32), {0, 3e9, 4294967295.0});
  check_copy(ints({-1, 256, 300}, {3}), output({3}, u8), {255, 0, 44});
  check_copy(tensor({-128, -1}, {2}, i8), output({2}, f32), {-128, -1});
  check_copy(tensor({0.25, -0.0, -3}, {3}), output({3}, boolean), {1, 0, 1});
  check_copy(tensor({131072, 1 + 0x1p-8, 1 + 0x3p-8}, {3}), output({3}, bf16),
             {131072, 1, 1 + 0x1p-6});
  check_copy(tensor({65504, 1e6, -inf}, {3}), output({3}, f16), {65504, inf, -inf});
}

TEST_P(Elementwise, SubWordUploadsLeaveNeighboursAlone) {
  const std::pair<DType, int64_t> uploads[] = {{f16, 3}, {u8, 5}, {u8, 34}, {u8, 1}};
  for (const auto& [dtype, count] : uploads) {
    Values values(count);
    for (int64_t i = 0; i < count; ++i) values[i] = i + 1;
    const Tensor host = view::contiguous(Tensor::from(values, {count}), dtype);
    for (const int64_t start : {0, 1, 2, 3, 4}) {
      const Tensor target = view::narrow(output({48}, dtype), 0, start, count);
      target.write_bytes({host_pointer(host), byte_size(dtype, count)});
      EXPECT_TRUE(matches(target, values, 0)) << describe(target) << " at " << start;
      EXPECT_EQ(target.to_vector<double>(), values);
    }
  }
}

TEST_P(Elementwise, Arange) {
  for (const DType dtype : {f32, f16, i32, i16}) {
    const Tensor out = output({1031}, dtype, offset);
    backend().arange(1000, -2, out);
    Values expected(1031);
    for (size_t i = 0; i < expected.size(); ++i) expected[i] = 1000 - 2.0 * i;
    EXPECT_TRUE(matches(out, expected, 0)) << to_string(dtype);
  }
  const Tensor fractions = output({3});
  backend().arange(0.5, 0.25, fractions);
  EXPECT_TRUE(matches(fractions, {0.5, 0.75, 1}, 0));
}

}  // namespace
}  // namespace weft::test
