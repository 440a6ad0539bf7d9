#include "weft/nn/kv_cache.h"

#include "support/devices.h"
#include "support/tensors.h"
#include "weft/replay.h"

namespace weft::test {
namespace {

using Ints = std::vector<int32_t>;
const KvLayout layout{.layers = 2, .heads = 2, .head_size = 4, .dtype = DType::f16};

Ints step(KvCache& cache, int64_t count) {
  Ints positions = cache.begin_step(count).to_vector<int32_t>();
  cache.end_step();
  return positions;
}

class Cache : public DeviceTest {};
WEFT_ON_EVERY_DEVICE(Cache);

TEST_P(Cache, EachSequenceHasItsOwnPagesAndPositions) {
  KvCache cache(layout, 100, device(), 2);
  EXPECT_EQ(cache.bytes(), 2 * 2 * (2 * 256 * 4) * 2);
  EXPECT_EQ(step(cache, 3), (Ints{0, 1, 2, 0, 1, 2}));
  cache.truncate(1, 1);
  EXPECT_EQ(step(cache, 2), (Ints{3, 4, 1, 2}));
  EXPECT_EQ(step(cache, 1), (Ints{5, 3}));
  cache.clear();
  const Tensor positions = cache.begin_step(1);
  EXPECT_TRUE(positions.shares_memory_with(cache.layer(1).lengths));
  EXPECT_EQ(positions.to_vector<int32_t>(), (Ints{0, 0}));
  EXPECT_EQ(cache.layer(0).page_table.to_vector<int32_t>(), (Ints{0, 1, 2, 3}));
}

TEST_P(Cache, ReplaysAdvanceBothLengthsAndStopAtTheCapacity) {
  KvCache cache(layout, 4, device());
  Tensor lengths;
  Replay replay(device(), [&] {
    lengths = cache.begin_step(1);
    cache.end_step();
  });
  for (int i = 0; i < 4; ++i) replay.run();
  EXPECT_EQ(replay.is_captured(), !device().is_cpu());
  EXPECT_TRUE(throws<IndexError>([&] { replay.run(); }, "holds 4 tokens of 4"));
  EXPECT_EQ(cache.length(), 4);
  EXPECT_EQ(lengths.item<int32_t>(), 4);
}

TEST_P(Cache, OneCaptureServesWhateverSequencesOfAPoolAreAssigned) {
  KvCache cache(KvPool(layout, 6, device()), 5, 100, 3);
  PagedKv kv;
  Replay replay(device(), [&] {
    cache.begin_step(1);
    kv = cache.layer(0);
    cache.end_step();
  });
  const Ints one = {2}, two = {4, 0};
  cache.assign(std::vector<PagedSequence>{{one, 7}});
  replay.run();
  replay.run();
  EXPECT_EQ(kv.lengths.to_vector<int32_t>(), (Ints{9, 0, 0}));

  cache.assign(std::vector<PagedSequence>{{two, 64}, {one, 63}});
  replay.run();
  EXPECT_EQ(kv.lengths.to_vector<int32_t>(), (Ints{65, 64, 0}));
  EXPECT_EQ(kv.page_table.to_vector<int32_t>(), (Ints{4, 0, 2, 5, 5, 5}));
  EXPECT_TRUE(throws<IndexError>([&] { replay.run(); }, "holds 64 tokens of 64"));
}

TEST(KvCache, HistoriesGoBackToTheStartOfAPage) {
  KvLayout with_histories = layout;
  with_histories.history_widths = {3, 5};
  KvCache plain(layout, 200, Device::cpu()), cache(with_histories, 200, Device::cpu());
  EXPECT_EQ(cache.bytes() - plain.bytes(), 4 * 4 * (3 + 5) * sizeof(float));
  step(plain, 150);
  step(cache, 150);
  EXPECT_EQ(plain.truncate(149), 149);
  EXPECT_EQ(cache.truncate(150), 150);
  EXPECT_EQ(cache.truncate(149), 128);
  EXPECT_EQ(cache.begin_step(1).item<int32_t>(), 128);
  EXPECT_EQ(cache.history(1).inputs.shape(), (Shape{4, 4, 5}));
  EXPECT_THROW(cache.history(2), IndexError);
}

TEST(KvCache, BucketsDoubleUpToTheCapacity) {
  KvCache cache(layout, 1000, Device::cpu());
  step(cache, 255);
  EXPECT_EQ(cache.bucket(1), 256);
  EXPECT_EQ(cache.bucket(2), 512);
  EXPECT_EQ(cache.bucket(258), 1000);
}

TEST(KvCache, RefusesMisuse) {
  const Device cpu = Device::cpu();
  EXPECT_THROW(KvCache(layout, 0, cpu), ArgumentError);
  EXPECT_THROW(KvCache(layout, INT64_MAX, cpu), ArgumentError);
  KvCache cache(layout, 8, cpu);
  EXPECT_THROW(cache.layer(0), ArgumentError);
  EXPECT_THROW(cache.truncate(1), IndexError);
  EXPECT_THROW(cache.length(1), IndexError);
  EXPECT_THROW(cache.begin_step(INT64_MAX), IndexError);
  EXPECT_THROW(cache.assign({}), ArgumentError);

  const KvPool pool(layout, 2, cpu);
  EXPECT_THROW(KvCache(pool, 2, 8, 1), IndexError);
  KvCache shared(pool, 0, 100, 1);
  const Ints inside = {1}, outside = {2};
  EXPECT_THROW(shared.assign(std::vector<PagedSequence>{{outside, 0}}), IndexError);
  EXPECT_THROW(shared.assign(std::vector<PagedSequence>{{inside, 65}}), IndexError);
  EXPECT_THROW(shared.assign(std::vector<PagedSequence>{{inside, 0}, {inside, 0}}), IndexError);
}

}  // namespace
}  // namespace weft::test
