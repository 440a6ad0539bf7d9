// Kernels stay inside their tensors, whatever the tensors that they index with hold.
#include <cmath>

#include "backend/gpu/gpu_backend.h"
#include "support/checked_gpu.h"
#include "support/tensors.h"
#include "weft/autograd.h"
#include "weft/custom_kernel.h"
#include "weft/ops/quantize.h"
#include "weft/ops/short_conv.h"

namespace weft::test {
namespace {

class Bounds : public testing::Test {
 protected:
  Tensor wild(const Shape& shape) const { return wild_indices(shape, device_); }
  Tensor noise(const Shape& shape, DType dtype = DType::f32) const {
    return random_tensor(shape, 1, device_, dtype);
  }

  /// out[to] = x[from], for vectors of 8.
  void copy_one(int64_t from, int64_t to) const {
    const CustomKernel kernel({.name = "copy_one",
                               .source = "@compute @workgroup_size(1) fn main() {"
                                         "  out_store(out_at(p.to), x_load(x_at(p.origin))); }",
                               .inputs = {"x"},
                               .outputs = {"out"}});
    kernel({noise({8})}, {.outputs = {{{8}}}, .parameters = {{"origin", from}, {"to", to}}});
  }

  Device device_ = checked_gpu();
};

TEST_F(Bounds, TheChecksCatchAStrayReadAStrayWriteAndABrokenGuard) {
  copy_one(7, 7);
  EXPECT_TRUE(throws<DeviceError>([&] { copy_one(8, 0); }, "it reached entry 8 of x, which has 8"));
  EXPECT_TRUE(throws<DeviceError>([&] { copy_one(0, -1); }, "entry 4294967295 of out"));

  Tensor x = noise({64});
  const gpu::Buffer& buffer = gpu::gpu_storage(x).buffer();
  gpu::context_of(device_).queue.upload(buffer.resource.handle(), buffer.start + buffer.bytes,
                                        std::array<std::byte, 4>());
  EXPECT_TRUE(throws<DeviceError>([&] { x += 1; }, "the guard after a buffer was overwritten"));
  EXPECT_NO_THROW(x += 1);
}

TEST_F(Bounds, TokenIdsAndTargets) {
  const Tensor table = noise({8, 32});
  set_requires_grad(table, true);
  for (const int64_t tokens : {4, 24}) {  // the gradient goes by id, and then by row
    EXPECT_NO_THROW(backward(cross_entropy(embedding(table, wild({tokens})), wild({tokens}))));
  }
  const Tensor blocks = to(quantize(random_tensor({8, 32}, 1), DType::q4_0), device_);
  EXPECT_NO_THROW(embedding(blocks, wild({8})));
}

TEST_F(Bounds, GathersAndScatters) {
  const Tensor x = noise({8, 8});
  EXPECT_NO_THROW({
    take(x, wild({16}), 0);
    take_along_axis(x, wild({8, 8}), 1);
    put_along_axis(x, wild({8, 8}), x, 1);
    scatter_add(x, 0, wild({8, 8}), x);
    index_add(x, 0, wild({8}), x);
    count_bins(wild({16}), 8);
    searchsorted(noise({8}), x, Side::left, wild({8}));
  });
}

TEST_F(Bounds, PagesLengthsAndPositions) {
  const Rope rotation = make_rope({.size = 16}, device_);
  const Tensor pages = wild({8, 2}), lengths = wild({8});
  for (const DType dtype : {DType::f32, DType::f16}) {
    PagedKv cache{noise({1, 128, 16}, dtype), noise({1, 128, 16}, dtype), pages, lengths};
    // Decoding, a prefill, and one that takes the cache for empty.
    for (const auto& [tokens, bound] : {std::pair{1, 128}, {3, 128}, {3, 3}}) {
      const Tensor x = noise({8, tokens, 1, 16}, dtype);
      cache.max_length = bound;
      EXPECT_NO_THROW(cached_attention(x, x, x, cache, {}, rotation));
    }
  }
  EXPECT_NO_THROW(rope(noise({1, 8, 1, 16}), wild({1, 8}), rotation));
  EXPECT_NO_THROW(cached_short_conv(noise({8, 3, 8, 1}), noise({8, 1, 1, 4}),
                                    {noise({2, PagedHistory::depth, 8}), pages, lengths}));
}

TEST_F(Bounds, ASamplerGivenNoNumbers) {
  const auto all = [&](const Shape& shape, double value, DType dtype = DType::f32) {
    return full(shape, value, dtype, device_);
  };
  for (const double logit : {NAN, INFINITY, -INFINITY}) {
    for (const double setting : {NAN, INFINITY, 0.5F}) {
      const SampleArgs args{all({1, 9}, logit),         all({1, 8}, setting),
                            all({1, 4}, 0, DType::u32), all({1, 9}, 1, DType::i32),
                            all({1}, 0, DType::i32),    all({1, 4}, 0)};
      device_.backend().sample(args);
      EXPECT_LT(static_cast<uint32_t>(args.tokens.item<int32_t>()), 9);
    }
  }
}

}  // namespace
}  // namespace weft::test
