// The reference is dequantize_blocks, which tests/python/test_blocks.py compares with `gguf`.
#include "core/blocks.h"
#include "kernels/fixture.h"
#include "support/blocks.h"

namespace weft::test {
namespace {

using enum DType;

std::vector<std::byte> bytes_of(const Tensor& x) {
  const Tensor host = Readback(x).result();
  return {host_pointer(host), host_pointer(host) + byte_size(x.dtype(), x.numel())};
}

Tensor rows_of(const Tensor& x, int64_t first, int64_t count) {
  return view::narrow(x, 0, first, count);
}

struct Weight {
  Tensor blocks;
  Values values;
};

class Quantized : public KernelTest {
 protected:
  static bool compiles_slowly() { return device().info().kind == DeviceKind::software_gpu; }

  // A product's shader takes a software adapter a second or two, so its forms share the types out.
  static std::vector<DType> product_dtypes() {
    const std::vector<std::string> forms = gpu_forms();
    std::vector<DType> dtypes;
    for (size_t i = 0; i < std::size(quantized_dtypes); ++i) {
      if (!compiles_slowly() || forms[i % forms.size()] == GetParam()) {
        dtypes.push_back(quantized_dtypes[i]);
      }
    }
    return dtypes;
  }

  // For what does not depend on the type.
  static DType any_dtype() { return product_dtypes().front(); }

  static std::vector<int64_t> one_and_many_rows() {
    if (compiles_slowly() && GetParam() == "subgroups") return {1};
    return {1, 35};
  }

  // With `skipped`, it is a range of the rows of a larger matrix.
  Weight weight(DType dtype, int64_t rows, int64_t columns, int64_t skipped = 0) {
    const Tensor all = random_blocks(dtype, {rows + 2 * skipped, columns}, ++seed_);
    std::vector<float> values(rows * columns);
    dequantize_blocks(dtype, host_pointer(rows_of(all, skipped, rows)), rows * columns,
                      values.data());
    return {rows_of(view::to_device(all, device()), skipped, rows), {values.begin(), values.end()}};
  }

  // a is scaled so that results are near 1.
  MatmulArgs operands(int64_t m, const Weight& w, DType a = f32, DType out = f32) {
    const int64_t k = w.blocks.size(1);
    return {.a = input({1, m, k}, a, Layout::dense, 1 / std::sqrt(k)),
            .b = view::unsqueeze(view::transpose(w.blocks), 0),
            .out = output({1, m, w.blocks.size(0)}, out)};
  }

  static Values product(const MatmulArgs& args, const Weight& w) {
    const int64_t k = args.a.size(2);
    const int64_t n = args.b.size(2);
    const Values a = args.norm ? norm_of(values_of(args.a), k, *args.norm) : values_of(args.a);
    const Values bias = args.bias.defined() ? values_of(args.bias) : Values(n);
    Values z(args.a.size(1) * n);
    for (int64_t i = 0; i < std::ssize(z); ++i) {
      const double* const row = &a[i / n * k];
      const double* const column = &w.values[i % n * k];
      double sum = bias[i % n];
      for (int64_t j = 0; j < k; ++j) sum += row[j] * column[j];
      z[i] = sum;
    }
    return z;
  }

  // The only activation here is silu.
  static void check(const MatmulArgs& args, const Weight& w) {
    SCOPED_TRACE(message("{} times {}", describe(args.a), describe(w.blocks)));
    const Values z = product(args, w);
    const int64_t n = args.out.size(2);
    Values expected = args.residual.defined() ? values_of(args.residual) : Values(args.out.numel());
    for (int64_t i = 0; i < args.out.numel(); ++i) {
      const int64_t at = args.gated ? i + i / n * n : i;
      const double y = args.activation == Activation::none ? z[at] : z[at] / (1 + std::exp(-z[at]));
      expected[i] += args.gated ? y * z[at + n] : y;
    }
    // The CPU may round a to 16-bit integers, and a GPU both sides to f16.
    const double rounding = (device().is_cpu() ? 2e-4 : 3e-3) * (args.gated ? 3 : 1);
    const double tolerance = tolerance_of(args.out.dtype()) + rounding;
    backend().matmul(args);
    EXPECT_TRUE(matches(args.out, expected, tolerance));
    if (args.pre_activation.defined()) {
      EXPECT_TRUE(matches(args.pre_activation, z, tolerance));
    }
  }

  void check_product(DType dtype, int64_t m, int64_t blocks, int64_t n, int64_t skipped = 0) {
    const Weight w = weight(dtype, n, blocks * block_size(dtype), skipped);
    check(operands(m, w), w);
  }

  RowNorm rms_norm(int64_t k) {
    return {.gain = input({k}, f32, Layout::dense, 1 / std::sqrt(k)), .centred = false};
  }

 private:
  uint64_t seed_ = 0;
};
WEFT_ON_EVERY_DEVICE(Quantized);

TEST_P(Quantized, BytesComeBack) {
  for (const DType dtype : quantized_dtypes) {
    SCOPED_TRACE(to_string(dtype));
    const Tensor host = random_blocks(dtype, {5, 3 * block_size(dtype)}, 1);
    const Tensor x = view::to_device(host, device());
    EXPECT_EQ(bytes_of(x), bytes_of(host));
    EXPECT_EQ(bytes_of(rows_of(x, 1, 3)), bytes_of(rows_of(host, 1, 3)));
    EXPECT_EQ(bytes_of(rows_of(x, 4, 1)), bytes_of(rows_of(host, 4, 1)));
  }
}

// One row of one q8_0 block is 34 bytes, so it shares a word with a neighbour.
TEST_P(Quantized, WritingRowsLeavesTheirNeighbours) {
  for (const DType dtype : quantized_dtypes) {
    const Tensor host = random_blocks(dtype, {7, block_size(dtype)}, 1);
    const Tensor x = view::to_device(host, device());
    for (const auto& [first, count] : {std::pair{0, 1}, {1, 1}, {3, 2}, {2, 3}, {6, 1}}) {
      SCOPED_TRACE(message("{} rows of {} from {}", count, dtype, first));
      const auto fresh = bytes_of(random_blocks(dtype, {count, block_size(dtype)}, 2 + first));
      rows_of(x, first, count).write_bytes(fresh);
      rows_of(host, first, count).write_bytes(fresh);
      EXPECT_EQ(bytes_of(x), bytes_of(host));
    }
  }
}

TEST_P(Quantized, DequantizeIsExact) {
  for (const DType dtype : quantized_dtypes) {
    for (const int64_t blocks : {1, 3, 11}) {
      const Weight w = weight(dtype, 5, blocks * block_size(dtype), blocks == 1 ? 0 : 1);
      const Tensor out = output(w.blocks.shape());
      backend().dequantize({w.blocks, out});
      EXPECT_TRUE(matches(out, w.values, 0)) << describe(w.blocks);
    }
  }
}

TEST_P(Quantized, DequantizeToOtherFloats) {
  const Weight w = weight(q4_k, 3, 512);
  for (const DType dtype : float_dtypes()) {
    const Tensor out = output({3, 512}, dtype, Layout::offset);
    backend().dequantize({w.blocks, out});
    EXPECT_TRUE(matches(out, w.values, tolerance_of(dtype))) << to_string(dtype);
  }
}

// Most scales of a real q6_k weight are subnormal in f16.
TEST_P(Quantized, SubnormalScalesCount) {
  std::vector<std::byte> bytes = bytes_of(random_blocks(q6_k, {1, 256}, 1));
  bytes[208] = std::byte{0xC1};
  bytes[209] = std::byte{0};
  std::vector<float> values(256);
  dequantize_blocks(q6_k, bytes.data(), 256, values.data());
  const Weight w{Tensor::from_bytes(bytes, {1, 256}, q6_k, device()),
                 {values.begin(), values.end()}};
  const Tensor out = output({1, 256});
  backend().dequantize({w.blocks, out});
  EXPECT_TRUE(matches(out, w.values, 0));
  if (std::ranges::count(product_dtypes(), q6_k) == 0) return;
  for (const int64_t m : {1, 35}) {
    MatmulArgs args = operands(m, w);
    args.a = input({1, m, 256}, f32, Layout::dense, 4);
    check(args, w);
  }
}

TEST_P(Quantized, GatherClampsAndAdds) {
  for (const DType dtype : {q8_0, q6_k}) {
    const int64_t n = 3 * block_size(dtype);
    const Weight table = weight(dtype, 5, n, 1);
    const Values ids = {4, 0, -2, 3, 9, 3, 1};
    const Tensor addend = dtype == q8_0 ? input({7, n}) : Tensor();
    Values expected = addend.defined() ? values_of(addend) : Values(7 * n);
    for (int64_t i = 0; i < 7 * n; ++i) {
      expected[i] += table.values[static_cast<int64_t>(std::clamp(ids[i / n], 0., 4.)) * n + i % n];
    }
    const Tensor out = output({7, n});
    backend().gather_rows({table.blocks, ints(ids, {7}), addend, out});
    EXPECT_TRUE(matches(out, expected, 1e-6)) << to_string(dtype);
  }
}

TEST_P(Quantized, OneRow) {
  for (const DType dtype : product_dtypes()) {
    check_product(dtype, 1, 1, 1);
    check_product(dtype, 1, 3, 37, 1);
    check_product(dtype, 1, 4, 21);
    check_product(dtype, 1, 1280 / block_size(dtype) + 2, 5, 3);
  }
}

// Beside matrix units a row becomes 16-bit integers, which each type multiplies in its own way.
TEST_P(Quantized, OneRowOfEveryType) {
  const std::vector<DType> all(std::begin(quantized_dtypes), std::end(quantized_dtypes));
  for (const DType dtype : GetParam() == "full" ? all : product_dtypes()) {
    check_product(dtype, 1, 1024 / block_size(dtype), 21);
  }
}

TEST_P(Quantized, ARowLongerThanOneTeamHolds) {
  check_product(any_dtype(), 1, 17152 / block_size(any_dtype()), 9);
}

TEST_P(Quantized, AFewRows) {
  for (const DType dtype : product_dtypes()) {
    if (compiles_slowly() && dtype != any_dtype()) continue;
    check_product(dtype, 3, 5, 19, 1);
    check_product(dtype, 11, 3, 7);
  }
}

TEST_P(Quantized, ManyRows) {
  for (const DType dtype : product_dtypes()) {
    check_product(dtype, 35, 1, 1);
    check_product(dtype, 35, 3, 19, 1);
  }
  check_product(any_dtype(), 137, 2, 131);
  check_product(any_dtype(), 35, 27, 67, 3);
  if (!device().is_cpu()) return;
  for (const DType dtype : quantized_dtypes) {  // several steps along K, swapped and not
    for (const int64_t n : {19, 263}) check_product(dtype, 13, 768 / block_size(dtype), n, 1);
  }
}

TEST_P(Quantized, NormBiasActivationAndResidual) {
  const Weight w = weight(any_dtype(), 21, 160, 1);
  const RowNorm norm = rms_norm(160);
  for (const int64_t m : one_and_many_rows()) {
    MatmulArgs args = operands(m, w);
    args.norm = &norm;
    args.bias = input({21});
    args.activation = Activation::silu;
    args.residual = args.out = input({1, m, 21});
    args.pre_activation = output({1, m, 21});
    check(args, w);
  }
}

TEST_P(Quantized, Gated) {
  const Weight w = weight(product_dtypes().back(), 2 * 14, 1024, 1);
  const RowNorm norm = rms_norm(1024);
  for (const int64_t m : one_and_many_rows()) {
    MatmulArgs args = operands(m, w);
    args.out = output({1, m, 14});
    args.norm = &norm;
    args.activation = Activation::silu;
    args.gated = true;
    check(args, w);
  }
}

TEST_P(Quantized, OtherActivationDtypes) {
  const Weight w = weight(any_dtype(), 9, 128);
  for (const int64_t m : one_and_many_rows()) {
    check(operands(m, w, f16, f16), w);
    if (device().is_cpu()) check(operands(m, w, f64, f64), w);
  }
}

// Loss scaling finds an overflow by the values that it spoils.
TEST_P(Quantized, ZerosGiveZeroAndNaNSpreads) {
  for (const DType dtype : product_dtypes()) {
    const Weight w = weight(dtype, 3, 256);
    MatmulArgs args = operands(1, w);
    Values a(256);
    for (const double value : {0.0, not_a_number}) {
      a[77] = value;
      args.a = tensor(a, {1, 1, 256});
      backend().matmul(args);
      EXPECT_TRUE(matches(args.out, Values(3, value), 0)) << to_string(dtype);
    }
  }
}

}  // namespace
}  // namespace weft::test
