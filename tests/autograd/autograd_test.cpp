// The engine. Each op's derivatives are checked in tests/ops.
#include "weft/autograd.h"

#include <thread>

#include "support/tensors.h"
#include "weft/ops.h"
#include "weft/random.h"

namespace weft::test {
namespace {

using Tensors = std::vector<Tensor>;
using Floats = std::vector<float>;

Tensor floats(const Floats& values) { return Tensor::from(values, {std::ssize(values)}); }
Tensor leaf(const Floats& values) { return set_requires_grad(floats(values)); }
uint64_t bytes_in_use() { return Device::cpu().counters().bytes_in_use; }

#define REFUSES(E, text, ...) EXPECT_TRUE(throws<E>([&] { __VA_ARGS__; }, text))

TEST(Backward, CollectsIntoLeavesThatShareNoMemory) {
  const Tensor a = leaf({1, 2});
  const Tensor b = leaf({3, 4});
  const Tensor seed = floats({1, 10});
  EXPECT_FALSE(grad(a).defined());
  backward(a + b, {.seed = seed});
  backward(sum(a * a));
  EXPECT_EQ(grad(a).to_vector(), (Floats{3, 14}));
  EXPECT_EQ(grad(b).to_vector(), (Floats{1, 10}));
  EXPECT_EQ(seed.to_vector(), (Floats{1, 10}));
  set_grad(a, {});
  backward(a, {.seed = seed});
  EXPECT_EQ(grad(a).to_vector(), (Floats{1, 10}));
}

TEST(Backward, GivesEachTensorAGradientOfItsOwnDtype) {
  const Tensor half = set_requires_grad(ones({2}, DType::f16));
  backward(sum(cast(half, DType::f64) * 3 + half));
  EXPECT_EQ(grad(half).dtype(), DType::f16);
  EXPECT_EQ(grad(half).to_vector(), (Floats{4, 4}));
  EXPECT_FALSE(requires_grad(cast(half, DType::i32)));
}

TEST(Backward, StopsAtNoGradDetachAndFrozenLeaves) {
  const Tensor x = leaf({3});
  const Tensor frozen = set_requires_grad(leaf({5}), false);
  backward(x * detach(x) * frozen);
  EXPECT_EQ(grad(x).item(), 15);
  EXPECT_FALSE(grad(frozen).defined());
  {
    const NoGrad no_grad;
    EXPECT_FALSE(requires_grad(x * 2));
    std::thread([&] { EXPECT_TRUE(requires_grad(x * 2)); }).join();
  }
  EXPECT_FALSE(is_leaf(x * 2));
}

TEST(Backward, RefusesMisuse) {
  const Tensor x = leaf({1, 2});
  REFUSES(ArgumentError, "has no graph", backward(floats({1})));
  REFUSES(ShapeError, "needs a seed", backward(x * 2));
  REFUSES(ShapeError, "the seed gives a gradient of shape (3)", backward(x * 2, {ones({3})}));
  REFUSES(ArgumentError, "a result of multiply, not a leaf", grad(x * 2));
  REFUSES(ArgumentError, "i32 cannot have a gradient", set_requires_grad(arange(2)));
  REFUSES(ArgumentError, "input 0 does not require", gradients(sum(x), {detach(x)}));
  REFUSES(ArgumentError, "[set_grad]", set_grad(x, ones({3})));
  REFUSES(ShapeError, "[set_data]", set_data(x, ones({3})));
}

TEST(Backward, FreesTheGraphUnlessRetained) {
  const Tensor x = set_requires_grad(zeros({4096}));
  set_grad(x, zeros_like(x));
  const uint64_t before = bytes_in_use();
  const Tensor y = sum(exp(sin(x)));
  backward(y, {.retain_graph = true});
  EXPECT_GE(bytes_in_use(), before + 4096 * sizeof(float));
  backward(y);
  EXPECT_LT(bytes_in_use(), before + 1024);
  REFUSES(ArgumentError, "retain_graph", backward(y));
  EXPECT_EQ(mean(grad(x)).item(), 2);
}

TEST(Backward, GraphsLeakNothing) {
  const uint64_t before = bytes_in_use();
  {
    const Tensor x = leaf({1, 2});
    const TensorFunction f = [](const Tensors& in) { return sum(softmax(exp(in[0])) * in[0]); };
    gradients(checkpoint(f, {x}), {x}, {.create_graph = true});
    checkpoint(f, {x});
    jvp(f, {x}, {x});
  }
  EXPECT_EQ(bytes_in_use(), before);
}

TEST(Backward, DeepGraphsDoNotOverflowTheStack) {
  const Tensor x = leaf({1});
  const Tensor one = leaf({1});
  for (const bool runs_backward : {true, false}) {
    Tensor y = x;
    for (int i = 0; i < 100'000; ++i) y = y * one;
    if (runs_backward) backward(y);
  }
  EXPECT_EQ(grad(one).item(), 100'000);
}

TEST(InPlace, IsRefusedInAGraph) {
  const Tensor x = leaf({1});
  REFUSES(ArgumentError, "the destination is in a graph", x += 1);
  REFUSES(ArgumentError, "the destination is in a graph", fill(x * 2, 0));
  REFUSES(ArgumentError, "the source is in a graph", assign(floats({0}), x));
  const NoGrad no_grad;
  x += 1;
  EXPECT_EQ(x.item(), 2);
}

TEST(InPlace, ChangingASavedTensorIsAnErrorThatCollectsNothing) {
  const Tensor x = leaf({1, 2});
  const Tensor factor = floats({3, 4});
  const Tensor offset = floats({5, 6});
  const Tensor y = sum(x * factor + offset + x);
  offset += 1;  // nothing saved it
  backward(y, {.retain_graph = true});
  fill(slice(factor, 0, 1), 0);
  REFUSES(ArgumentError, "a tensor that multiply saved, f32 (2)", backward(y));
  EXPECT_EQ(grad(x).to_vector(), (Floats{4, 5}));
}

TEST(Leaves, MoveIntoFlatBuffersUnderEveryHandle) {
  const Tensor x = leaf({1, 2});
  const Tensors handles = {x};
  const Tensor values = floats({0, 5, 6});
  const Tensor sums = floats({7, 1, 1});
  set_data(x, slice(values, 0, 1));
  set_grad(x, slice(sums, 0, 1));
  backward(sum(square(handles[0])));
  EXPECT_EQ(sums.to_vector(), (Floats{7, 11, 13}));

  set_data(x, ones({2}, DType::f64));
  backward(sum(square(handles[0])));
  EXPECT_EQ(grad(x).dtype(), DType::f64);
}

TEST(Leaves, HooksSeeTheWholeGradientOnce) {
  const Tensor table = set_requires_grad(ones({4, 1}));
  set_grad(table, zeros_like(table));
  std::vector<Floats> seen;
  add_hook(table, [&](const Tensor& g) {
    seen.push_back(g.to_vector());
    return Tensor();
  });
  const uint64_t negate = add_hook(table, [](const Tensor& g) { return -g; });
  const Tensor ids = Tensor::from<int32_t>({1, 1, 3, 1}, {4});
  const auto loss = [&] { return sum(linear(embedding(table, ids), table)); };
  backward(loss());
  EXPECT_EQ(seen, (std::vector<Floats>{{4, 16, 4, 8}}));
  EXPECT_EQ(grad(table).to_vector(), (Floats{-4, -16, -4, -8}));
  remove_hook(table, negate);
  backward(loss());
  EXPECT_EQ(grad(table).to_vector(), (Floats{0, 0, 0, 0}));
  REFUSES(ArgumentError, "no hook", remove_hook(table, negate));
}

TEST(Gradients, ReachAnyTensorAndAnyOrder) {
  const Tensor x = leaf({2});
  const Tensor unused = leaf({7});
  const Tensor middle = square(x);
  const Tensors found = gradients(middle * x, {middle, x, unused});
  EXPECT_EQ(concat(found).to_vector(), (Floats{2, 12, 0}));
  EXPECT_FALSE(grad(x).defined());

  Tensor y = pow(x, 4);
  for (const float expected : {32, 48, 48, 24, 0}) {
    y = gradients(y, {x}, {.create_graph = true})[0];
    EXPECT_EQ(y.item(), expected);
  }
}

TEST(ForwardMode, GivesJacobiansAndHessianProducts) {
  const Tensor matrix = random_tensor({3, 2}, 1);
  const Tensor x = floats({1, 2});
  EXPECT_TRUE(
      is_close(jacobian([&](const Tensor& v) { return matmul(matrix, v); }, x), matrix, 1e-6));
  EXPECT_EQ(jacobian([](const Tensor& v) { return sum(v, 0); }, ones({0, 2})).shape(),
            (Shape{2, 0, 2}));
  const Tensor product = hvp([](const Tensor& v) { return sum(pow(v, 3)); }, x, floats({1, 10}));
  EXPECT_EQ(product.to_vector(), (Floats{6, 120}));
  EXPECT_FALSE(requires_grad(x));

  const TensorFunction constant = [](const Tensors& in) { return detach(in[0]); };
  EXPECT_EQ(jvp(constant, {x}, {x}).tangent.to_vector(), (Floats{0, 0}));
  REFUSES(ShapeError, "the tangent of", jvp(constant, {x}, {matrix}));
  REFUSES(UnsupportedError, "does not nest",
          jvp([&](const Tensors& in) { return jvp(constant, in, in).value; }, {x}, {x}));
}

TEST(CustomGradient, ReplacesTheDerivatives) {
  CustomFunction rounded{.forward = [](const Tensors& in) { return floor(in[0]); },
                         .backward = [](const Tensors& in, const Tensor&,
                                        const Tensor& g) { return Tensors{g * square(in[0])}; }};
  const TensorFunction f = [&](const Tensors& in) { return custom_gradient(rounded, in); };
  const Tensor x = leaf({2.5});
  EXPECT_EQ(f({x}).item(), 2);
  const Tensor slope = gradients(f({x}), {x}, {.create_graph = true})[0];
  EXPECT_EQ(slope.item(), 6.25);
  EXPECT_EQ(gradients(slope, {x})[0].item(), 5);

  REFUSES(UnsupportedError, "needs a tangent rule", jvp(f, {x}, {x}));
  rounded.tangent = [](const Tensors&, const Tensor& y, const Tensors& t) { return y * t[0]; };
  EXPECT_EQ(jvp(f, {x}, {x}).tangent.item(), 5);

  rounded.backward = [](const Tensors&, const Tensor&, const Tensor&) {
    return Tensors{ones({2})};
  };
  REFUSES(ShapeError, "custom_gradient gives a gradient of shape (2)", backward(f({x})));
}

TEST(Checkpoint, KeepsOnlyItsInputsAndRunsOnceMore) {
  const Tensor x = set_requires_grad(random_tensor({4096}, 1));
  const Tensor weight = leaf({2});
  std::vector<bool> calls;
  const TensorFunction f = [&](const Tensors& in) {
    calls.push_back(is_recomputing());
    return sum(sin(exp(in[0] * weight)));
  };
  const uint64_t before = bytes_in_use();
  const Tensor y = checkpoint(f, {x});
  EXPECT_LT(bytes_in_use(), before + 1024);
  backward(y);
  EXPECT_EQ(calls, (std::vector<bool>{false, true}));
  const Tensors expected = gradients(f({x}), {x, weight});
  EXPECT_TRUE(is_close(concat({grad(x), grad(weight)}), concat(expected), 0));
}

TEST(Checkpoint, NestsWithTheSameMasks) {
  const Tensor x = set_requires_grad(random_tensor({64}, 1));
  const TensorFunction inner = [](const Tensors& in) { return square(dropout(in[0], 0.3)); };
  const auto gradient = [&](bool checkpointed) {
    const auto call = [=](const TensorFunction& f, const Tensor& input) {
      return checkpointed ? checkpoint(f, {input}) : f({input});
    };
    manual_seed(1, x.device());
    const Tensor y = call([=](const Tensors& in) { return inner({call(inner, inner(in))}); }, x);
    return gradients(sum(y), {x})[0];
  };
  EXPECT_TRUE(is_close(gradient(true), gradient(false), 0));
}

TEST(Checkpoint, RefusesWhatItCannotRepeat) {
  const Tensor x = leaf({1});
  const Tensor factor = floats({2});
  const Tensor y = checkpoint([&](const Tensors& in) { return in[0] * factor; }, {x});
  const Tensor z = checkpoint([](const Tensors& in) { return exp(in[0] + in[1]); }, {x, factor});
  factor += 1;
  REFUSES(ArgumentError, "multiply saved", backward(y));
  REFUSES(ArgumentError, "checkpoint saved", backward(z + x));
  EXPECT_FALSE(grad(x).defined());
  const TensorFunction fickle = [](const Tensors& in) {
    return is_recomputing() ? in[0] : exp(in[0]);
  };
  REFUSES(ArgumentError, "ran other ops", backward(checkpoint(fickle, {x})));
}

}  // namespace
}  // namespace weft::test
