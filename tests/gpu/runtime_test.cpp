// The pool, the queue, capture, profiles and the pipeline cache.
#include <filesystem>

#include "backend/gpu/gpu_backend.h"
#include "backend/gpu/launchers/gemm_tiling.h"
#include "backend/gpu/shader/pieces.h"
#include "core/view.h"
#include "support/devices.h"
#include "support/files.h"
#include "support/tensors.h"
#include "weft/log.h"
#include "weft/ops.h"
#include "weft/replay.h"

namespace weft::test {
namespace {

class Runtime : public DeviceTest {
 protected:
  static gpu::Context& context() { return gpu::context_of(device()); }
  static Tensor filled(const Shape& shape, double value) {
    return full(shape, value, DType::f32, device());
  }
};
WEFT_ON_EVERY_GPU(Runtime);

TEST_P(Runtime, UploadsKeepTheirOrderWithRecordedWork) {
  const Tensor x = Tensor::from<float>({1, 2}, {2}, device());
  const Tensor before = x * 10;
  x.write_bytes(std::as_bytes(std::span<const float>(std::array{3.0F, 4.0F})));
  EXPECT_EQ((x + before).to_vector(), (std::vector<float>{13, 24}));
}

TEST_P(Runtime, AnUploadThatRecordedWorkDoesNotUseCostsNoSubmission) {
  const Tensor other = Tensor::empty({1}, DType::f32, device());
  device().flush();
  const Tensor x = filled({2}, 5);
  const uint64_t submits = device().counters().submits;
  other.write_bytes(std::as_bytes(std::span<const float>(std::array{3.0F})));
  EXPECT_EQ(device().counters().submits, submits);
  EXPECT_EQ((x + other).to_vector(), (std::vector<float>{8, 8}));
}

TEST_P(Runtime, AReadbackIsNotDisturbedByLaterWork) {
  Tensor x = filled({3}, 1);
  Readback first(x);
  x += 1;
  Readback second(x);
  EXPECT_EQ(second.result().to_vector(), std::vector<float>(3, 2));
  EXPECT_TRUE(first.ready());
  EXPECT_EQ(first.result().to_vector(), std::vector<float>(3, 1));
}

TEST_P(Runtime, WorkIsBatchedAndCounted) {
  Tensor x = filled({4}, 0);
  device().synchronize();
  const DeviceCounters before = device().counters();
  for (int i = 0; i < 5; ++i) x += 1;
  EXPECT_EQ(x.to_vector(), std::vector<float>(4, 5));
  const DeviceCounters after = device().counters();
  EXPECT_EQ(after.dispatches - before.dispatches, 5);
  EXPECT_EQ(after.submits - before.submits, 1);
  EXPECT_EQ(after.bytes_downloaded - before.bytes_downloaded, 16);
}

TEST_P(Runtime, WorkPastOneSubmissionsBudgetIsCut) {
  Tensor out = view::broadcast(filled({1}, 0), {4096, 4096});
  std::vector<int64_t> sizes;
  gpu::in_pieces(
      context(), {{&out, "mn"}}, "mn", [&](const gpu::Origin&) { sizes.push_back(out.numel()); },
      2.5 * context().queue.work_budget());
  EXPECT_EQ(sizes, std::vector<int64_t>(4, 4096 * 1024));
}

TEST_P(Runtime, FreedBuffersAreReusedAndIdleOnesBounded) {
  device().release_cached_memory();
  device().reset_peak_memory();
  const uint64_t start = device().counters().bytes_reserved;
  for (int i = 0; i < 50; ++i) Tensor::empty({1 << 18}, DType::f32, device());
  EXPECT_EQ(device().counters().bytes_reserved - start, 1 << 20);
  for (int64_t mib = 1; mib <= 64; ++mib) Tensor::empty({mib << 18}, DType::f32, device());
  EXPECT_LT(device().counters().peak_bytes_reserved - start, 112 << 20);
  device().release_cached_memory();
  EXPECT_EQ(device().counters().bytes_reserved, start);
}

TEST_P(Runtime, RunningOutOfMemoryLeavesTheDeviceUsable) {
  device().set_max_memory(8 << 20);
  EXPECT_TRUE(throws<OutOfMemoryError>([] { filled({4 << 20}, 0); }, "cap of 8.0 MiB"));
  device().set_max_memory(0);
  EXPECT_TRUE(throws<OutOfMemoryError>([] { filled({int64_t{1} << 40}, 0); }, "4.0 TiB"));
  EXPECT_EQ(filled({}, 7).item(), 7);
}

TEST_P(Runtime, AReplayOwnsItsTemporariesAndKeepsItsInputs) {
  Tensor total = filled({64}, 0);
  Tensor increment = filled({64}, 1);
  int calls = 0;
  Replay step(device(), [&] {
    ++calls;
    total += increment * 2 + 1;
  });
  step.run();
  increment = {};
  // These would take over the step's buffers if it had let go of them.
  const std::vector<Tensor> others = {filled({64}, 100), filled({64}, 100), filled({64}, 100)};
  for (int i = 0; i < 4; ++i) step.run();
  EXPECT_TRUE(step.is_captured());
  EXPECT_EQ(calls, 1);
  EXPECT_EQ(total.to_vector(), std::vector<float>(64, 15));
  for (const Tensor& other : others) EXPECT_EQ(other.to_vector(), std::vector<float>(64, 100));
}

TEST_P(Runtime, AStepThatReadsOnTheHostRunsUncapturedWithOneWarning) {
  std::vector<std::string> warnings;
  set_log_sink([&](LogLevel, std::string_view text) { warnings.emplace_back(text); });
  Tensor x = filled({}, 1);
  Replay step(device(), [&] { x += x.item(); });
  for (int i = 0; i < 3; ++i) step.run();
  set_log_sink({});
  EXPECT_EQ(x.item(), 8);
  ASSERT_EQ(warnings.size(), 1);
  EXPECT_NE(warnings[0].find("reads a value on the host"), std::string::npos);
}

TEST_P(Runtime, AProfileTimesEachKernel) {
  const Tensor x = filled({64, 32}, 1);
  device().set_profiling(true);
  for (int i = 0; i < 3; ++i) softmax(x);
  const std::vector<KernelTime> times = device().take_profile();
  device().set_profiling(false);
  ASSERT_EQ(times.size(), 1);
  EXPECT_EQ(times[0].kernel, "softmax (64, 32)");
  EXPECT_EQ(times[0].calls, 3);
  EXPECT_GT(times[0].seconds, 0);
}

TEST_P(Runtime, MoreWorkgroupsThanOneAxisHolds) {
  const Tensor x = arange(70000 * 1024, DType::u8, device());
  EXPECT_EQ(sum(cast(slice(x, 0, 69000 * 1024, 70000 * 1024), DType::i32)).item<int>(),
            4000 * 255 * 128);
}

TEST_P(Runtime, MissingDtypesAreRefusedByName) {
  const Tensor x = Tensor::from<double>({1, 2}, {2}, device());
  EXPECT_TRUE(throws<UnsupportedError>([&] { exp(x); }, "[exp] f64 is not available on gpu:0"));
}

TEST_P(Runtime, EveryTilingGivesTheSameProductEveryTime) {
  const bool matrices = device().info().has("matrix-units");
  const Tensor a = random_tensor({1, 136, 264}, 1, Device::cpu(), DType::f16);
  const Tensor b = random_tensor({1, 264, 144}, 2, Device::cpu(), DType::f16);
  const Tensor expected = matmul(cast(a, DType::f32), cast(b, DType::f32));
  for (gpu::GemmTiling tiling : gpu::gemm_tilings(context().capabilities, matrices)) {
    for (const int splits : {1, 3}) {
      tiling.splits = splits;
      // The register kernel stores an operand in another way for each layout.
      const auto placed = [&](const Tensor& x) {
        if (matrices || splits == 1) return to(x, device());
        return view::transpose(to(view::contiguous(view::transpose(x)), device()));
      };
      const auto product = [&] {
        Tensor out = Tensor::empty(expected.shape(), DType::f32, device());
        gpu::gemm(context(), {placed(a), placed(b), out}, tiling);
        return out;
      };
      EXPECT_TRUE(is_close(product(), expected, 1e-4)) << tiling.m << " " << tiling.k;
      EXPECT_EQ(product().to_vector(), product().to_vector());
    }
  }
}

TEST(OpeningAGpu, EqualOptionsShareADeviceAndAMissingOneIsNamed) {
  EXPECT_EQ(device_for("baseline"), Device::gpu({.index = 0, .profile = GpuProfile::baseline}));
  EXPECT_NE(device_for("baseline"), device_for("subgroups"));
  EXPECT_TRUE(device_for("baseline").info().features.size() <= 1);
  EXPECT_TRUE(throws<DeviceError>([] { Device::open("gpu:63"); }, "there is no adapter gpu:63"));
}

TEST(PipelineFile, RoundTripsAndDropsADamagedCopy) {
  const TempDir folder;
  setenv("WEFT_CACHE_DIR", folder.path().c_str(), 1);
  const gpu::Capabilities adapter = gpu::find_adapters().at(0);
  const std::vector<uint8_t> pipelines(1000, 7);
  EXPECT_TRUE(gpu::load_pipeline_file(adapter).empty());
  gpu::save_pipeline_file(adapter, pipelines);
  EXPECT_EQ(gpu::load_pipeline_file(adapter), pipelines);
  std::filesystem::resize_file(*std::filesystem::directory_iterator(folder.path() / "pipelines"),
                               500);
  EXPECT_TRUE(gpu::load_pipeline_file(adapter).empty());
  unsetenv("WEFT_CACHE_DIR");
}

}  // namespace
}  // namespace weft::test
