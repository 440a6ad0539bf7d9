#include "ops/cases.h"

#include "support/tensors.h"
#include "weft/ops.h"
#include "weft/random.h"

namespace weft::test {
namespace {

Tensor above_zero(const Tensor& x) { return square(x) + 0.5; }

Tensor ints(const std::vector<int32_t>& values, const Shape& shape, const Tensor& beside) {
  return Tensor::from(values, shape, beside.device());
}

Tensor targets(const Tensor& beside) { return ints({1, 4, -1, 0, 1, 3}, {2, 3}, beside); }
// With `causal`, the second sequence's first query sees no key.
Tensor key_mask(const Tensor& beside) { return ints({1, 1, 0, 1, 0, 0, 1, 1}, {2, 4}, beside); }

Tensor reseeded(const Tensor& x) {
  manual_seed(5, x.device());
  return x;
}

Tensor head_loss(const Tensors& x, LossReduction reduction) {
  return linear_cross_entropy(
      x[0], x[1], targets(x[0]),
      {.norm = NormOptions{x[3], x[4]}, .bias = x[2], .reduction = reduction, .chunk_rows = 4});
}

Tensor fused_linear(const Tensors& x, Activation activation, NormKind kind = NormKind::layer) {
  return linear(x[0], x[1],
                {.norm = NormOptions{x[3], x[4], 1e-5, kind},
                 .bias = x[2],
                 .activation = activation,
                 .residual = x[5]});
}

Tensor block(const Tensors& x) {
  const Tensor up = linear(x[0], x[1], {.norm = NormOptions{x[3]}, .activation = Activation::gelu});
  return linear(up, x[2], {.residual = x[0]});
}

// An eighth and a sixteenth of a turn, which the fixed-point angles hold exactly.
Tensor turned(const Tensor& x, RopeLayout layout) {
  const Rope rotation{Tensor::from<uint32_t>({1U << 29, 1U << 28}, {2}, x.device()), layout, 1.5};
  return rope(x, ints({0, 1, 2, 5, 3, 99}, {2, 3}, x), rotation, 2);
}

#define OP(...) [](const Tensors& x) -> Tensor { return __VA_ARGS__; }
#define UNARY(name) {#name, one, OP(name(x[0]))}
#define POSITIVE(name) {#name, one, OP(name(above_zero(x[0])))}
#define BINARY(name) {#name, two, OP(name(x[0], x[1]))}

std::vector<OpCase> make_cases() {
  const std::vector<Shape> one = {{2, 3, 4}};
  const std::vector<Shape> two = {{2, 1, 4}, {3, 1}};
  const std::vector<Shape> twins = {{2, 3}, {2, 3}};
  const std::vector<Shape> head = {{2, 3, 4}, {5, 4}, {5}, {4}, {4}};
  const std::vector<Shape> layer = {{2, 3, 4}, {5, 4}, {5}, {4}, {4}, {2, 3, 5}};
  const std::vector<Shape> mlp = {{3, 4}, {6, 4}, {4, 6}, {4}};
  const std::vector<Shape> qkv = {{2, 3, 4, 4}, {2, 4, 2, 4}, {2, 4, 2, 4}};
  const std::vector<Shape> image = {{2, 2, 5, 6}};
  // clang-format off
  return {
    UNARY(negative), UNARY(abs), UNARY(sign), UNARY(square), UNARY(floor), UNARY(exp), UNARY(sin),
    UNARY(cos), UNARY(tanh), UNARY(erf), UNARY(sigmoid), UNARY(softplus), UNARY(relu), UNARY(gelu),
    UNARY(gelu_tanh), UNARY(silu), POSITIVE(sqrt), POSITIVE(rsqrt), POSITIVE(log),
    BINARY(add), BINARY(subtract), BINARY(multiply), BINARY(maximum), BINARY(minimum),
    {"leaky_relu", one, OP(leaky_relu(x[0], 0.2))},
    {"elu", one, OP(elu(x[0], 1.5))},
    {"divide", two, OP(x[0] / above_zero(x[1]))},
    {"pow", two, OP(pow(above_zero(x[0]), x[1]))},
    {"pow_numbers", one, OP(pow(x[0], 3) + pow(2, x[0]) + pow(x[0], 0))},
    {"numbers", one, OP(2 - 3 / above_zero(x[0]) * 0.5)},
    {"clamp", one, OP(clamp(x[0], -0.5, 0.7))},
    {"where", two, OP(where(x[0] > x[1], x[0], x[1] * 2))},
    {"comparisons", two, OP(x[0] * (x[0] <= x[1]) + x[1] * (x[0] >= 0) + (x[0] != x[1]))},
    {"multiply_add", {{2, 3}, {3}, {2, 1}}, OP(multiply_add(x[0], x[1], x[2]))},
    {"same_operand", one, OP(x[0] * x[0] + x[0])},

    {"reshape", one, OP(reshape(transpose(x[0]), {-1, 6}))},
    {"flatten", one, OP(flatten(x[0], 1))},
    {"permute", one, OP(permute(x[0], {-1, 0, 1}))},
    {"slice", one, OP(slice(x[0], -1, -3, 100, 2))},
    {"select", one, OP(select(x[0], 1, -1))},
    {"squeeze", two, OP(unsqueeze(squeeze(x[0], 1), -1) * squeeze(x[1]))},
    {"broadcast_to", {{3, 1}}, OP(broadcast_to(x[0], {2, 3, 4}))},
    {"unfold", {{2, 7, 2}}, OP(unfold(x[0], 1, 3, 2))},
    {"unfold_apart", {{9}}, OP(unfold(x[0], 0, 2, 4, 2))},
    {"split", one, OP(split(x[0], 3, -1)[0] * split(x[0], 3, -1)[1])},
    {"clone", one, OP(clone(contiguous(transpose(x[0], 0, 2))))},
    {"concat", {{2, 3}, {2, 1}}, OP(concat({x[0], x[1], x[0]}, 1))},
    {"stack", twins, OP(stack({x[0], x[1]}, -1))},
    {"pad", one, OP(pad(x[0], {{1, 0}, {2, 1}}, 0.5))},

    UNARY(sum), UNARY(mean), UNARY(max), UNARY(softmax), UNARY(log_softmax),
    {"sum_apart", one, OP(sum(x[0], {0, 2}, true))},
    {"mean_middle", one, OP(mean(x[0], 1))},
    {"var", one, OP(var(x[0], {-1, 0}, false, 1))},
    {"min_first", one, OP(min(x[0], 0))},
    {"max_ties", one, OP(max(concat({x[0], x[0]}, 1), 1, true))},
    {"arg_extremes", one, OP(sum(x[0], 1) * argmax(x[0], 1) + argmin(x[0]))},
    {"logsumexp", one, OP(logsumexp(x[0], {0, 1}))},
    {"softmax_first", one, OP(softmax(x[0], 0))},

    {"matmul", {{3, 4}, {4, 5}}, OP(matmul(x[0], x[1]))},
    {"matmul_batches", {{2, 1, 3, 4}, {3, 4, 2}}, OP(matmul(x[0], x[1]))},
    {"matmul_vectors", {{3}, {2, 3, 4}, {4}},
     OP(matmul(matmul(x[0], x[1]), x[2]) + matmul(x[0], x[0]))},
    {"layer_norm", {{2, 3, 4}, {4}, {4}}, OP(layer_norm(x[0], x[1], x[2]))},
    {"layer_norm_bare", one, OP(layer_norm(transpose(x[0], 0, 1)))},
    {"rms_norm", {{3, 4}, {4}}, OP(rms_norm(x[0], x[1]) + x[0])},
    {"linear", {{4}, {5, 4}}, OP(linear(x[0], x[1]))},
    {"linear_relu", layer, OP(fused_linear(x, Activation::relu))},
    {"linear_gelu_tanh", layer, OP(fused_linear(x, Activation::gelu_tanh))},
    {"linear_silu_rms", layer, OP(fused_linear(x, Activation::silu, NormKind::rms))},
    {"linear_one_tensor", {{4, 4}}, OP(linear(x[0], x[0], {.norm = NormOptions(), .residual = x[0]}))},
    UNARY(gate),
    {"linear_gated", {{3, 4}, {6, 4}, {4}},
     OP(linear(x[0], x[1], {.norm = NormOptions{x[2]}, .activation = Activation::silu, .gated = true}))},
    {"linear_gated_gelu", {{3, 4}, {6, 4}, {6}, {3, 3}},
     OP(linear(x[0], x[1], {.bias = x[2], .activation = Activation::gelu, .gated = true, .residual = x[3]}))},
    {"block", mlp, block},
    {"block_checkpointed", mlp, OP(checkpoint(block, x))},
    {"embedding", {{5, 4}, {3, 4}},
     OP(embedding(x[0], ints({1, 1, 3, 1, 0, 4}, {2, 3}, x[0]), {.residual = x[1]}))},

    {"rope_halves", {{2, 3, 3, 6}}, OP(turned(x[0], RopeLayout::halves))},
    {"rope_interleaved", {{2, 3, 3, 6}}, OP(turned(x[0], RopeLayout::interleaved))},
    {"attention", qkv, OP(attention(x[0], x[1], x[2], {.scale = 0.3}))},
    {"attention_masked", qkv,
     OP(attention(x[0], x[1], x[2], {.causal = true, .key_mask = key_mask(x[0])}))},
    {"attention_one_tensor", {{1, 3, 2, 4}}, OP(attention(x[0], x[0], x[0]))},
    {"packed_attention", {{2, 3, 4, 4}}, OP(packed_attention(x[0], 2, {.causal = true}))},
    {"attention_weights", {qkv[0], qkv[1]}, OP(attention_weights(x[0], x[1], {.causal = true}))},

    {"cross_entropy", {{2, 3, 5}}, OP(cross_entropy(x[0], targets(x[0])))},
    {"cross_entropy_sum", {{2, 3, 5}}, OP(cross_entropy(x[0], targets(x[0]), LossReduction::sum))},
    {"cross_entropy_none", {{2, 3, 5}}, OP(cross_entropy(x[0], targets(x[0]), LossReduction::none))},
    {"head_mean", head, OP(head_loss(x, LossReduction::mean))},
    {"head_sum", head, OP(head_loss(x, LossReduction::sum))},
    {"head_none", head, OP(head_loss(x, LossReduction::none))},
    {"head_tied", {{5, 4}}, OP(linear_cross_entropy(embedding(x[0], ints({1, 1, 3, 1}, {4}, x[0])),
                                                    x[0], ints({1, 3, 1, 2}, {4}, x[0])))},
    {"mse_loss", twins, OP(mse_loss(x[0], x[1]))},
    {"bce", twins, OP(binary_cross_entropy(sigmoid(x[0]), sigmoid(x[1]), LossReduction::sum))},
    {"bce_with_logits", twins,
     OP(binary_cross_entropy_with_logits(x[0], sigmoid(x[1]), LossReduction::none))},

    {"conv1d", {{2, 4, 9}, {6, 2, 3}, {6}},
     OP(conv1d(x[0], x[1], {.bias = x[2], .stride = 2, .padding = 1, .dilation = 2, .groups = 2}))},
    {"conv2d", {image[0], {3, 2, 3, 3}}, OP(conv2d(x[0], x[1]))},
    {"conv2d_options", {image[0], {4, 1, 2, 3}, {4}},
     OP(conv2d(x[0], x[1],
               {.bias = x[2], .stride = {1, 2}, .padding = {2, 1}, .dilation = {2, 1}, .groups = 2}))},
    {"max_pool1d", one, OP(max_pool1d(x[0], 2))},
    {"max_pool2d", image, OP(max_pool2d(x[0], {3, 2}, {.stride = 2, .padding = 1}))},
    {"avg_pool1d", one, OP(avg_pool1d(x[0], 3, {.stride = 1, .padding = 1}))},
    {"avg_pool2d", image, OP(avg_pool2d(x[0], 2))},

    {"delta_update", {{3, 5, 2}, {3, 5}, {3}, {3, 2}}, OP(delta_update(x[0], x[1], x[2], x[3]))},
    {"delta_controls", {{2, 3, 5}, {5}, {1, 5}, {1}, {2, 5}, {2}},
     OP(delta_controls(x[0], {{x[2], x[3], true, 2}, {x[4], x[5], false, 4}, x[1]}))},
    {"short_conv", {{2, 4, 3, 2}, {3, 2, 2, 3}}, OP(short_conv(x[0], x[1]) + x[0])},

    // PyTorch draws other numbers, so it does not check these.
    {"random_dropout", twins, OP(dropout(reseeded(x[0]), 0.4, x[1]))},
    {"random_attention", {{2, 2, 2, 4}, {2, 35, 1, 4}, {2, 35, 1, 4}},
     OP(attention(reseeded(x[0]), x[1], x[2], {.causal = true, .dropout = 0.3}))},
  };
  // clang-format on
}

}  // namespace

Tensors OpCase::draw(uint32_t seed, DType dtype, const Device& device) const {
  Tensors tensors;
  for (const Shape& shape : shapes) {
    tensors.push_back(random_tensor(shape, 10 * seed + tensors.size(), device, dtype));
  }
  return tensors;
}

const std::vector<OpCase>& op_cases() {
  static const std::vector<OpCase> cases = make_cases();
  return cases;
}

}  // namespace weft::test
