// Known values, dtypes, edge cases and refusals.
#include <cmath>
#include <limits>

#include "support/devices.h"
#include "support/tensors.h"
#include "weft/autograd.h"
#include "weft/ops.h"
#include "weft/random.h"

namespace weft::test {
namespace {

constexpr float inf = std::numeric_limits<float>::infinity();

testing::AssertionResult holds(const Tensor& x, const std::vector<double>& values,
                               double tolerance = 1e-6) {
  return is_close(flatten(x), Tensor::from(values, {std::ssize(values)}), tolerance);
}

class Ops : public DeviceTest {
 protected:
  static Tensor floats(const std::vector<float>& values) {
    return Tensor::from(values, {std::ssize(values)}, device());
  }
  static Tensor ints(const std::vector<int32_t>& values) {
    return Tensor::from(values, {std::ssize(values)}, device());
  }
  static Tensor filled(const Shape& shape, double value = 1, DType dtype = DType::f32) {
    return full(shape, value, dtype, device());
  }
};
WEFT_ON_EVERY_DEVICE(Ops);

TEST_P(Ops, Creation) {
  EXPECT_TRUE(holds(arange(1, 2, 0.25, DType::f32, device()), {1, 1.25, 1.5, 1.75}));
  EXPECT_TRUE(holds(arange(3, 0, -2, DType::i32, device()), {3, 1}));
  EXPECT_EQ(arange(-1, DType::i32, device()).shape(), Shape{0});
  EXPECT_TRUE(holds(ones_like(ints({5, 6})) + zeros_like(ints({7})), {1, 1}));
}

TEST_P(Ops, DtypesPromoteButNumbersDoNotWiden) {
  const Tensor half = filled({2}, 3, DType::f16);
  const Tensor whole = ints({7, -2});
  const Tensor flags = whole > 0;
  const std::pair<Tensor, DType> results[] = {
      {half * 2.5, DType::f16},         {half + filled({2}), DType::f32},
      {half + whole, DType::f16},       {whole * 2, DType::i32},
      {whole * 0.5, DType::f32},        {whole / 2, DType::f32},
      {floor(whole), DType::i32},       {flags, DType::boolean},
      {flags + 1, DType::i32},          {sum(flags), DType::i32},
      {mean(whole), DType::f32},        {argmax(half), DType::i32},
      {where(flags, 1, 0), DType::i32}, {concat({half, whole}), DType::f16}};
  for (const auto& [result, dtype] : results) EXPECT_EQ(result.dtype(), dtype);
  EXPECT_TRUE(holds(whole / 2, {3.5, -1}));
  EXPECT_TRUE(holds(where(floats({0.5, 0}), whole, 9), {7, 9}));
  EXPECT_TRUE(holds(cast(floats({1.9, -1.9}), DType::i32), {1, -1}));
  EXPECT_TRUE(holds(isfinite(floats({1, inf, NAN})), {1, 0, 0}));
}

TEST_P(Ops, LargeArgumentsDoNotOverflow) {
  EXPECT_TRUE(holds(tanh(floats({200, -200})), {1, -1}));
  for (const Activation activation : {Activation::gelu, Activation::gelu_tanh}) {
    const Tensor x = set_requires_grad(floats({20, -20}));
    const Tensor y = activate(x, activation);
    EXPECT_TRUE(holds(y, {20, 0}));
    EXPECT_TRUE(holds(gradients(sum(y), {x})[0], {1, 0}));
  }
  EXPECT_TRUE(holds(softmax(floats({900, 900})), {0.5, 0.5}));
  EXPECT_TRUE(holds(softmax(floats({-inf, -inf})), {0, 0}));
  EXPECT_TRUE(holds(logsumexp(floats({900, 900, -inf})), {900 + std::log(2)}));
  EXPECT_TRUE(holds(binary_cross_entropy_with_logits(floats({200, -200}), floats({1, 1})), {100}));

  const Tensor certain = set_requires_grad(floats({0, 1}));
  const Tensor loss = binary_cross_entropy(certain, floats({1, 1}));
  EXPECT_TRUE(holds(loss, {50}));
  EXPECT_TRUE(holds(isfinite(gradients(loss, {certain})[0]), {1, 1}));
}

TEST_P(Ops, LongSumsKeepTheirPrecision) {
  const Tensor sixteens = filled({1, 1024}, 16, DType::f16);
  EXPECT_TRUE(holds(linear(sixteens, sixteens / 2, {.dtype = DType::f32}), {131072}));
  EXPECT_TRUE(holds(sum(filled({70000})), {70000}));
  EXPECT_TRUE(holds(cross_entropy(filled({1, 50257}), ints({3})), {10.8249}, 1e-5));
}

TEST_P(Ops, ViewsShareMemory) {
  const Tensor x = reshape(arange(0, 6, 1, DType::f32, device()), {2, 3});
  for (const Tensor& view : {transpose(x), slice(x, 1, 1), select(x, 0, 1), unsqueeze(x, 0),
                             unfold(x, 1, 2), split(x, 1)[1], contiguous(x), to(x, device())}) {
    EXPECT_TRUE(view.shares_memory_with(x));
  }
  EXPECT_FALSE(clone(x).shares_memory_with(x));
  fill(slice(x, 1, 0, 3, 2), 9);
  EXPECT_TRUE(holds(x, {9, 1, 9, 9, 4, 9}));
}

TEST_P(Ops, InPlaceOpsHandleOverlap) {
  const Tensor x = floats({1, 2, 3, 4});
  x += x;
  EXPECT_TRUE(holds(concat({x, x}), {2, 4, 6, 8, 2, 4, 6, 8}));
  slice(x, 0, 1) -= slice(x, 0, 0, 3);
  EXPECT_TRUE(holds(x, {2, 2, 2, 2}));
  x *= floats({1, 2, 3, 4});
  x /= select(x, 0, 0);
  EXPECT_TRUE(holds(x, {1, 2, 3, 4}));
  const Tensor matrix = reshape(x, {2, 2});
  assign(matrix, transpose(matrix));
  EXPECT_TRUE(holds(x, {1, 3, 2, 4}));
}

TEST_P(Ops, NormalizesIntoAnyView) {
  const Tensor x = random_tensor({2, 3, 5}, 1, device());
  const Tensor expected = layer_norm(x);
  const Tensor scattered = transpose(filled({5, 3, 2}), 0, 2);
  normalize_into(scattered, x);
  EXPECT_TRUE(is_close(scattered, expected, 1e-6));
  normalize_into(x, x);
  EXPECT_TRUE(is_close(x, expected, 1e-6));
}

TEST_P(Ops, EmptyTensorsPassThrough) {
  const Tensor none = set_requires_grad(filled({0, 4}));
  const Tensor weight = set_requires_grad(filled({3, 4}));
  const Tensor no_ids = filled({0}, 0, DType::i32);
  const Tensor heads = reshape(none, {1, 0, 1, 4});
  for (const Tensor& y :
       {exp(none), softmax(none), layer_norm(none), dropout(none, 0.5), max(none, 1),
        linear(none, weight, {.norm = NormOptions()}), embedding(weight, no_ids),
        attention(heads, heads, heads), cross_entropy(none, no_ids),
        linear_cross_entropy(none, weight, no_ids), matmul(transpose(none), none),
        attention(filled({1, 2, 1, 4}), heads, heads),
        conv1d(reshape(none, {0, 1, 4}), unsqueeze(weight, 1))}) {
    EXPECT_TRUE(holds(sum(abs(y)), {0}));
    backward(sum(y));
  }
  EXPECT_EQ(grad(none).shape(), none.shape());
  EXPECT_TRUE(holds(sum(abs(grad(weight))), {0}));
  EXPECT_TRUE(std::isnan(mean(none).item()));
  EXPECT_EQ(concat({none, weight}).shape(), weight.shape());
}

TEST_P(Ops, AFullyMaskedBatchHasNoLoss) {
  const Tensor x = set_requires_grad(random_tensor({2, 4}, 1, device()));
  const Tensor masked = ints({-1, -100});
  for (const Tensor& loss :
       {cross_entropy(x, masked), linear_cross_entropy(x, filled({3, 4}), masked)}) {
    EXPECT_TRUE(holds(loss, {0}));
    EXPECT_TRUE(is_close(gradients(loss, {x})[0], zeros_like(x), 0));
  }
}

TEST_P(Ops, TheFirstMaximumOfAWindowTakesItsGradient) {
  const Tensor x = set_requires_grad(floats({2, 2, 1, 3}));
  EXPECT_TRUE(holds(gradients(sum(max_pool1d(x, 2)), {x})[0], {1, 0, 0, 1}));
}

TEST_P(Ops, IndicesAreCheckedOnTheHost) {
  const Tensor table = reshape(floats({10, 11, 12}), {3, 1});
  const Tensor ids = ints({2, 0, 3, -1});
  EXPECT_TRUE(holds(embedding(table, slice(ids, 0, 0, 2)), {12, 10}));
  EXPECT_TRUE(holds(embedding(table, Tensor::from<int64_t>({1, 2}, {2})), {11, 12}));
  EXPECT_TRUE(throws<IndexError>([&] { embedding(table, ids); }, "index 3 is outside"));
  EXPECT_TRUE(throws<IndexError>([&] { embedding(table, slice(ids, 0, 3)); }, "index -1"));
  EXPECT_TRUE(throws<IndexError>(
      [&] { embedding(table, Tensor::from<int64_t>({int64_t{1} << 32}, {1})); }, "4294967296"));
  EXPECT_TRUE(throws<IndexError>([&] { cross_entropy(filled({4, 3}), ids); }, "index 3"));
  if (device().is_cpu()) return;
  EXPECT_TRUE(holds(embedding(table, ids + 0), {12, 10, 12, 10}));
  EXPECT_TRUE(throws<ArgumentError>([&] { add(table, ones({1})); }, "different devices"));
}

TEST(OpErrors, NameTheOpAndTheCause) {
  const Tensor x = ones({2, 3});
  const Tensor ids = arange(2);
  const Tensor q = ones({1, 2, 3, 4});
  // clang-format off
#define REFUSES(E, text, ...) EXPECT_TRUE(throws<E>([&] { __VA_ARGS__; }, text)) << #__VA_ARGS__
  REFUSES(ShapeError, "[matmul] inner sizes differ: (2, 3) and (4, 5)", matmul(x, ones({4, 5})));
  REFUSES(ShapeError, "[matmul] batches do not", matmul(ones({2, 1, 1}), ones({3, 1, 1})));
  REFUSES(ShapeError, "[matmul] both sides need an axis", matmul(ones({}), x));
  REFUSES(ShapeError, "[add] shapes (2, 3) and (2) do not broadcast", add(x, ids));
  REFUSES(ArgumentError, "must be a tensor", add(1, 2));
  REFUSES(ShapeError, "cannot infer the -1 of (-1, 4)", reshape(x, {-1, 4}));
  REFUSES(ShapeError, "cannot infer", reshape(x, {-1, -1}));
  REFUSES(ShapeError, "[sum] (2, 3) has no axis 2", sum(x, 2));
  REFUSES(ShapeError, "[mean] axes (1, -1) repeat", mean(x, {1, -1}));
  REFUSES(ShapeError, "[max] axes (0) of (0, 3) have no elements", max(ones({0, 3}), 0));
  REFUSES(ShapeError, "[squeeze]", squeeze(x, 0));
  REFUSES(IndexError, "[select] index -3", select(x, 0, -3));
  REFUSES(ArgumentError, "[slice] the step", slice(x, 0, 0, 1, 0));
  REFUSES(ShapeError, "[unfold]", unfold(x, 1, 2, 1, 3));
  REFUSES(ShapeError, "[split]", split_sizes(x, {1, 2}));
  REFUSES(ShapeError, "[concat] (2, 3) and (2) differ", concat({x, ids}));
  REFUSES(ShapeError, "[stack]", stack({x, transpose(x)}));
  REFUSES(ArgumentError, "[pad]", pad(x, {{-1, 0}}));
  REFUSES(ArgumentError, "[arange]", arange(0, 1, 0));
  REFUSES(ArgumentError, "repeats elements", fill(broadcast_to(x, {2, 2, 3}), 0));
  REFUSES(ArgumentError, "repeats elements", unfold(x, 1, 2) += 1);
  REFUSES(ArgumentError, "[*=] a result of f32 does not fit", ids *= 0.5);
  REFUSES(ShapeError, "[assign] (2, 3) does not broadcast to (2)", assign(ids, x));
  REFUSES(ShapeError, "[linear] x (…, in) and weight", linear(x, transpose(x)));
  REFUSES(ShapeError, "the bias must have shape (2), not (3)", linear(x, x, {.bias = ones({3})}));
  REFUSES(ShapeError, "the residual must have shape (2, 2)", linear(x, x, {.residual = x}));
  REFUSES(ShapeError, "gain must have shape (3)", layer_norm(x, ones({2})));
  REFUSES(ArgumentError, "indices must be integers", embedding(x, x));
  REFUSES(ShapeError, "needs targets of shape (2), not (3)", cross_entropy(x, arange(3)));
  REFUSES(ShapeError, "[mse_loss]", mse_loss(ones({3, 1}), ones({3})));
  REFUSES(ArgumentError, "rate must be in [0, 1)", dropout(x, 1));
  REFUSES(ShapeError, "[attention] q", attention(q, ones({1, 2, 2, 4}), ones({1, 2, 2, 4})));
  REFUSES(ShapeError, "the key mask", attention(q, q, q, {.key_mask = x}));
  REFUSES(ShapeError, "[packed_attention]", packed_attention(q, 2));
  REFUSES(ArgumentError, "[cached_attention]", cached_attention(q, q, q, {}));
  REFUSES(ShapeError, "[gate]", gate(x));
  REFUSES(ShapeError, "even count of rows", linear(x, ones({3, 3}), {.gated = true}));
  REFUSES(ArgumentError, "[rope] the size must be even", make_rope({.size = 3}));
  REFUSES(ArgumentError, "1 divisors do not fit 2", make_rope({.size = 4, .divisors = {2}}));
  REFUSES(ArgumentError, "original context", make_rope({.size = 4, .scaling = RopeScaling::yarn}));
  REFUSES(ArgumentError, "[rope] a rope needs", rope(q, arange(1), {}));
  REFUSES(ShapeError, "32 pairs does not fit", rope(q, arange(1), make_rope({.size = 64})));
  REFUSES(ShapeError, "[rope] positions", rope(q, arange(9), make_rope({.size = 2})));
  REFUSES(IndexError, "cannot turn 9", rope(q, arange(1), make_rope({.size = 2}), 9));
  REFUSES(ShapeError, "[conv2d] the channels", conv2d(q, q, {.groups = 2}));
  REFUSES(ShapeError, "[conv2d] a window of 3", conv2d(q, q, {.dilation = 2}));
  REFUSES(ArgumentError, "[max_pool2d] the padding", max_pool2d(q, 2, {.padding = 2}));
  REFUSES(ArgumentError, "[uniform]", uniform({1}, 1, 0));
  REFUSES(ArgumentError, "[normal]", normal({1}, 0, -1));
#undef REFUSES
  // clang-format on
}

}  // namespace
}  // namespace weft::test
