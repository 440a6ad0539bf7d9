// Tensors, views, devices and Replay.
#include "core/backend.h"
#include "core/formulas.h"
#include "core/view.h"
#include "support/devices.h"
#include "support/tensors.h"
#include "weft/replay.h"

namespace weft::test {
namespace {

using Ints = std::vector<int32_t>;

Tensor counting(const Shape& shape) {
  const Tensor flat = Tensor::empty({shape.numel()}, DType::i32);
  backend_of(flat).arange(0, 1, flat);
  return view::reshape(flat, shape);
}

Ints ints(const Tensor& x) { return x.to_vector<int32_t>(); }

TEST(Tensor, HoldsScalarsAndNothing) {
  EXPECT_EQ(Tensor::from(Ints{7}, {}).item(), 7);
  EXPECT_TRUE(Tensor::empty({0, 4}).to_vector().empty());
  EXPECT_EQ(describe(counting({2, 3})), "i32 (2, 3) on cpu");
}

TEST(Tensor, RefusesMisuse) {
  EXPECT_TRUE(throws<ArgumentError>([] { Tensor().shape(); }, "undefined"));
  EXPECT_TRUE(throws<ShapeError>([] { Tensor::from(Ints{1, 2}, {3}); }, "takes 12 bytes, not 8"));
  EXPECT_TRUE(throws<ShapeError>([] { counting({2}).item(); }, "[read]"));
  EXPECT_TRUE(throws<ArgumentError>([] { Device::open("gpu:-1"); }, "'gpu:-1'"));
}

TEST(Tensor, WritesThroughAViewAndCountsTheChange) {
  const Tensor x = counting({2, 3});
  const uint64_t version = storage_of(x).version();
  const Ints column = {-1, -2};
  view::select(x, 1, 1).write_bytes(std::as_bytes(std::span(column)));
  EXPECT_EQ(ints(x), Ints({0, -1, 2, 3, -2, 5}));
  EXPECT_GT(storage_of(x).version(), version);
}

TEST(View, SlicesPermutesAndBroadcasts) {
  const Tensor x = counting({2, 3});
  EXPECT_EQ(ints(view::transpose(x)), Ints({0, 3, 1, 4, 2, 5}));
  EXPECT_EQ(ints(view::narrow(x, 1, 0, 2, 2)), Ints({0, 2, 3, 5}));
  EXPECT_EQ(ints(view::broadcast(view::select(x, 0, 1), {2, 3})), Ints({3, 4, 5, 3, 4, 5}));
  EXPECT_EQ(view::permute(view::unsqueeze(x, 1), {-1, 0, 1}).shape(), Shape({3, 2, 1}));
  EXPECT_EQ(view::extent(view::narrow(x, 1, 0, 2)), 5);
}

TEST(View, RefusesWhatLeavesTheMemory) {
  const Tensor x = counting({2, 3});
  EXPECT_TRUE(throws<IndexError>([&] { view::narrow(x, 1, 1, 2, 2); }, "axis 1 of (2, 3)"));
  EXPECT_TRUE(throws<IndexError>([&] { view::select(x, 0, 2); }, "index 2"));
  EXPECT_TRUE(throws<ShapeError>([&] { view::strided(x, {2, 3}, {3, 1}, 1); }, "does not fit"));
  EXPECT_TRUE(throws<ShapeError>([&] { view::strided(x, {5}, {1LL << 62}, 0); }, "does not fit"));
  EXPECT_TRUE(throws<ShapeError>([&] { view::permute(x, {0, 0}); }, "not an order"));
  EXPECT_TRUE(throws<ShapeError>([&] { view::reshape(x, {4}); }, "number of elements"));
  EXPECT_TRUE(throws<ShapeError>([&] { view::broadcast(x, {3, 3}); }, "does not broadcast"));
  EXPECT_TRUE(throws<ShapeError>([&] { view::reinterpret(counting({3}), DType::f64); }, "aligned"));
}

TEST(View, ReshapeKeepsTheOrderAndCopiesOnlyWhenItMust) {
  const Tensor padded = view::narrow(counting({2, 3, 6}), 2, 1, 4);
  for (const Tensor& x : {padded, view::permute(padded, {2, 0, 1}), view::transpose(padded),
                          view::broadcast(counting({3, 1}), {2, 3, 4})}) {
    for (const Shape& shape :
         {Shape{24}, {6, 4}, {4, 6}, {2, 1, 12}, {3, 2, 2, 2}, {2, 2, 3, 2, 1}}) {
      EXPECT_EQ(ints(view::reshape(x, shape)), ints(x)) << to_string(shape);
    }
  }
  EXPECT_TRUE(view::reshape(padded, {6, 2, 2}).shares_memory_with(padded));
  EXPECT_FALSE(view::try_reshape(padded, {2, 12}));
}

TEST(View, OverlappingCopiesReadBeforeTheyWrite) {
  const Tensor x = counting({2, 2});
  view::copy(view::transpose(x), x);
  EXPECT_EQ(ints(x), Ints({0, 2, 1, 3}));
  EXPECT_FALSE(view::may_overlap(view::select(x, 0, 0), view::select(x, 0, 1)));
}

class OnDevice : public DeviceTest {};
WEFT_ON_EVERY_DEVICE(OnDevice);

TEST_P(OnDevice, ReadbackIsASnapshot) {
  const Tensor x = Tensor::from(Ints{1, 2, 3}, {3}, device());
  Readback before(x);
  view::fill(x, 9);
  EXPECT_EQ(ints(before.result()), Ints({1, 2, 3}));
  EXPECT_TRUE(before.ready());
  EXPECT_EQ(ints(x), Ints({9, 9, 9}));
}

TEST_P(OnDevice, ReplayRepeatsDeviceWorkAndHostEffects) {
  const Tensor total = Tensor::from(Ints{0}, {1}, device());
  int calls = 0;
  int effects = 0;
  Replay inner(device(), [&] {
    const Operand inputs[] = {total, 2};
    device().backend().elementwise(Formula::add, inputs, DType::i32, total);
    Replay::on_host([&] { ++effects; });
  });
  Replay outer(device(), [&] {
    ++calls;
    inner.run();
  });
  for (int i = 0; i < 3; ++i) outer.run();
  EXPECT_EQ(total.item(), 6);
  EXPECT_EQ(effects, 3);
  EXPECT_EQ(outer.is_captured(), !device().is_cpu());
  EXPECT_EQ(calls, device().is_cpu() ? 3 : 1);
}

TEST_P(OnDevice, ReplaySurvivesAStepThatThrows) {
  int calls = 0;
  Replay step(device(), [&] {
    if (++calls == 1) throw ArgumentError("first");
  });
  EXPECT_THROW(step.run(), ArgumentError);
  step.run();
  EXPECT_EQ(calls, 2);
}

}  // namespace
}  // namespace weft::test
