#include "kernels/attention_reference.h"

namespace weft::test {
namespace {

using enum DType;
using enum Layout;

struct Case {
  int64_t batch = 1, queries = 1, keys = 1, heads = 2, key_heads = 2, width = 8;
  bool causal = true;
  DType dtype = f32;
  Layout layout = dense;
  bool masked = false;
  double dropout = 0;
};

class Attention : public KernelTest {
 protected:
  AttentionArgs arguments(const Case& c) {
    const Shape q = {c.batch, c.queries, c.heads, c.width};
    const Shape k = {c.batch, c.keys, c.key_heads, c.width};
    AttentionArgs args{
        .q = input(q, c.dtype, c.layout),
        .k = input(k, c.dtype, c.layout),
        .v = input(k, c.dtype, c.layout),
        .causal = c.causal,
        .scale = 1 / std::sqrt(c.width),
        .out = output(q, c.dtype),
        .log_sum_exp = output({c.batch, c.heads, c.queries}, compute_dtype(c.dtype))};
    if (c.masked) {
      // Left padding and holes; a third sequence is hidden altogether.
      Values mask(c.batch * c.keys);
      for (int64_t i = 0; i < std::min<int64_t>(c.batch, 2) * c.keys; ++i) {
        mask[i] = i % c.keys >= (i / c.keys) * c.keys * 3 / 4 && i % 5 != 3;
      }
      args.key_mask = tensor(mask, {c.batch, c.keys}, i32, padded);
    }
    if (c.dropout > 0) args.dropout = {key_tensor(dropout_key), c.dropout};
    return args;
  }

  static std::string trace(const Case& c) {
    return message("B {} T {} S {} H {}/{} D {} causal {} {} {}", c.batch, c.queries, c.keys,
                   c.heads, c.key_heads, c.width, c.causal, c.dtype, to_string(c.layout));
  }

  void check(const Case& c) {
    SCOPED_TRACE(trace(c));
    const AttentionArgs args = arguments(c);
    const Shape& k = args.k.shape();
    const AttentionBackwardArgs backward{args, input(args.q.shape(), c.dtype, c.layout),
                                         output(args.q.shape(), c.dtype), output(k, c.dtype),
                                         output(k, c.dtype)};
    const Reference expected(args, values_of(backward.d_out));
    const double tolerance = tolerance_for(c.dtype);
    backend().attention(args);
    ASSERT_TRUE(matches(args.out, expected.out, tolerance));
    ASSERT_TRUE(matches(args.log_sum_exp, expected.log_sums, tolerance));
    backend().attention_backward(backward);
    EXPECT_TRUE(matches(backward.d_q, expected.d_q, 2 * tolerance));
    EXPECT_TRUE(matches(backward.d_k, expected.d_k, 2 * tolerance));
    EXPECT_TRUE(matches(backward.d_v, expected.d_v, 2 * tolerance));
  }
};
WEFT_ON_EVERY_DEVICE(Attention);

TEST_P(Attention, HeadWidths) {
  // A software adapter compiles the widest matrix kernels for minutes. CachedAttention runs the
  // forward one there.
  const int64_t widest_f16 = is_software(device()) && GetParam() == "full" ? 64 : 128;
  for (const int64_t width : {8, 20, 64, 128}) {
    for (const DType dtype : {f32, f16}) {
      if (dtype == f16 && width > widest_f16) continue;
      check(
          {.queries = 70, .keys = 70, .heads = 1, .key_heads = 1, .width = width, .dtype = dtype});
    }
  }
}

TEST_P(Attention, TheWidestHeadThatTheBaselineTakes) {
  if (GetParam() != "baseline") return;
  check({.queries = 9, .keys = 9, .heads = 1, .key_heads = 1, .width = 480});
}

TEST_P(Attention, LengthsAcrossBlocks) {
  const std::pair<int64_t, int64_t> lengths[] = {{1, 1},    {1, 130},  {3, 67},   {64, 64},
                                                 {65, 200}, {150, 33}, {301, 301}};
  for (const auto& [queries, keys] : lengths) {
    for (const bool causal : {true, false}) {
      check({.queries = queries, .keys = keys, .heads = 1, .key_heads = 1, .causal = causal});
    }
  }
  check({.queries = 129, .keys = 193, .heads = 1, .key_heads = 1, .width = 64, .dtype = f16});
}

TEST_P(Attention, GroupedHeads) {
  check({.batch = 2, .queries = 19, .keys = 23, .heads = 6, .key_heads = 2});
  check(
      {.batch = 2, .queries = 9, .keys = 9, .heads = 3, .key_heads = 1, .width = 64, .dtype = f16});
}

TEST_P(Attention, AnyDtypeAndView) {
  for (const DType dtype : float_dtypes()) {
    for (const Layout layout : {padded, transposed}) {
      check({.batch = 2, .queries = 11, .keys = 13, .width = 20, .dtype = dtype, .layout = layout});
    }
  }
}

TEST_P(Attention, KeyMasks) {
  for (const bool causal : {true, false}) {
    check({.batch = 3, .queries = 90, .keys = 90, .causal = causal, .masked = true});
  }
  const int64_t width = matrix_width(device());
  check({.batch = 3, .queries = 2, .keys = 90, .width = width, .dtype = f16, .masked = true});
}

TEST_P(Attention, Dropout) {
  check({.batch = 2, .queries = 67, .keys = 75, .heads = 4, .dropout = 0.25});
  const int64_t width = matrix_width(device());
  check({.queries = 20, .keys = 70, .width = width, .dtype = f16, .masked = true, .dropout = 0.1});
}

TEST_P(Attention, LargeScoresWithoutALogSumExp) {
  AttentionArgs args = arguments({.queries = 70, .keys = 70});
  args.scale = 30;
  args.log_sum_exp = {};
  backend().attention(args);
  EXPECT_TRUE(matches(args.out, Reference(args).out, 2e-4));  // scores reach 400
}

// Kernels rescale their sums only when a later score is far above the earlier ones.
TEST_P(Attention, HalfScoresThatKeepRising) {
  AttentionArgs args = arguments({.queries = 70, .keys = 330, .width = 64, .dtype = f16});
  args.scale = 4;
  backend().attention(args);
  const Reference expected(args);
  EXPECT_TRUE(matches(args.out, expected.out, tolerance_for(f16)));
  EXPECT_TRUE(matches(args.log_sum_exp, expected.log_sums, tolerance_for(f16)));
}

TEST_P(Attention, OperandsAndGradientsMayBeThirdsOfOneTensor) {
  const int64_t width = matrix_width(device());
  for (const DType dtype : {f32, f16}) {
    const Shape fused = {2, 21, 3, 2, width};
    const Tensor qkv = input(fused, dtype);
    const Tensor d_qkv = output(fused, dtype);
    const auto third = [](const Tensor& x, int i) { return view::select(x, 2, i); };
    AttentionArgs args = arguments({.batch = 2, .queries = 21, .width = width, .dtype = dtype});
    args.q = third(qkv, 0);
    args.k = third(qkv, 1);
    args.v = third(qkv, 2);
    const Tensor d_out = input(args.q.shape(), dtype);
    backend().attention(args);
    backend().attention_backward({args, d_out, third(d_qkv, 0), third(d_qkv, 1), third(d_qkv, 2)});
    const Reference expected(args, values_of(d_out));
    int i = 0;
    for (const Values& gradient : {expected.d_q, expected.d_k, expected.d_v}) {
      EXPECT_TRUE(matches(tensor(values_of(third(d_qkv, i++)), args.q.shape()), gradient,
                          2 * tolerance_for(dtype)));
    }
  }
}

}  // namespace
}  // namespace weft::test
