// A GPU that runs out of memory or is lost, at calls to its driver throughout a job.
#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <map>

#include "backend/gpu/runtime/fault_hook.h"
#include "support/devices.h"
#include "support/models.h"
#include "weft/error.h"
#include "weft/generate/batch.h"
#include "weft/generate/generator.h"
#include "weft/log.h"
#include "weft/ops.h"
#include "weft/train/run.h"

namespace weft::test {
namespace {

using gpu::DriverCall;

const bool is_long = std::getenv("WEFT_TEST_LONG") != nullptr;

/// While it lives, the driver's calls of some kinds fail from the `first`-th on.
class Fault {
 public:
  Fault(WeftStatus status, std::vector<DriverCall> kinds, int64_t first)
      : status_(status), kinds_(std::move(kinds)), first_(first) {
    current = this;
    gpu::set_fault_hook([](DriverCall call) { return current->answer(call); });
  }
  Fault(const Fault&) = delete;
  Fault& operator=(const Fault&) = delete;
  ~Fault() { gpu::set_fault_hook(nullptr); }

  int64_t calls() const { return calls_; }

 private:
  WeftStatus answer(DriverCall call) {
    const bool counts = std::ranges::count(kinds_, call) > 0;
    return counts && calls_++ >= first_ ? status_ : WEFT_DRIVER_OK;
  }

  static inline Fault* current = nullptr;
  WeftStatus status_;
  std::vector<DriverCall> kinds_;
  int64_t first_;
  int64_t calls_ = 0;
};

// Options of its own, so that no other test shares the device that these lose.
Device open_expendable() {
  return Device::gpu({.profile = GpuProfile::baseline, .max_binding_bytes = 64 << 20});
}

/// Work that may throw, and is then asked for its result again.
struct Job {
  using Attempt = std::function<std::string()>;

  const char* name;
  /// Makes what outlives a failure on one device. Files in the folder outlive the device too.
  Attempt (*prepare)(const Device& device, const TempDir& folder);
};

Job::Attempt compute(const Device& device, const TempDir& /*folder*/) {
  return [x = random_tensor({8, 8}, 1, device)] {
    return testing::PrintToString(softmax(matmul(x, x) + 1).to_vector());
  };
}

Job::Attempt generate_alone(const Device& device, const TempDir& /*folder*/) {
  return [model = std::shared_ptr(tiny_gpt2(device))] {
    return testing::PrintToString(generate(*model, some_ids(5), {.max_tokens = 6}).tokens);
  };
}

Job::Attempt generate_in_a_batch(const Device& device, const TempDir& /*folder*/) {
  const std::shared_ptr model = tiny_gpt2(device);
  return [model, batch = std::make_shared<BatchGenerator>(*model, BatchOptions{.max_running = 2})] {
    std::map<RequestId, std::vector<int32_t>> replies;
    for (const int64_t length : {5, 6, 7}) {
      batch->submit({.prompt = some_ids(length), .config = {.max_tokens = length}});
    }
    std::exception_ptr error;
    while (!batch->done()) {
      for (const BatchEvent& event : batch->step()) {
        if (event.error) error = event.error;
        if (event.step) replies[event.request].push_back(event.step->token_id);
      }
    }
    EXPECT_EQ(batch->status().free_cache_tokens, batch->status().cache_tokens);
    if (error) std::rethrow_exception(error);
    std::string all;
    for (const auto& [id, tokens] : replies) all += testing::PrintToString(tokens);
    return all;
  };
}

Job::Attempt train_or_resume(const Device& device, const TempDir& folder) {
  std::string text;
  for (const int32_t id : some_ids(400)) text += static_cast<char>('0' + id);
  const auto out = folder.path() / "run";
  TrainConfig config{.out = out.string(), .data = {{folder.write("text.txt", text).string()}}};
  config.cache_dir = folder.path().string();
  // With one row at a time, a lack of memory cannot change the micro-batch, and so the rounding.
  for (const char* setting :
       {"tokenizer=char", "layers=1", "heads=2", "width=32", "context=8", "batch=1", "steps=3",
        "save_every=1", "eval_every=2", "sample_tokens=0", "precision=f32"}) {
    config.set(setting);
  }
  return [=] {
    TrainingRun run(config, {.device = device, .resume = exists(out / "run.json")});
    while (!run.done()) run.step();
    return read_file(out / "metrics.jsonl") + read_file(out / "last/model.safetensors") +
           read_file(out / "last/optimizer.safetensors");
  };
}

class Faults : public testing::TestWithParam<Job> {
 protected:
  void SetUp() override {
    set_log_level(std::nullopt);
    const TempDir folder;
    expected_ = prepare(folder)();
  }
  void TearDown() override { set_log_level(LogLevel::info); }

  /// Fails the job at `points` calls, spread evenly, and expects it to give its result afterwards.
  void sweep(WeftStatus status, const std::vector<DriverCall>& kinds, int64_t points) {
    const int64_t calls = count_calls(kinds);
    points = std::min(points, calls);
    for (int64_t point = 0; point < points; ++point) {
      const int64_t first = (2 * point + 1) * calls / (2 * points);
      SCOPED_TRACE(testing::Message() << "from call " << first << " of " << calls);
      const TempDir folder;
      Job::Attempt attempt = prepare(folder);
      try {
        const Fault fault(status, kinds, first);
        attempt();
        ADD_FAILURE() << "nothing was thrown";
      } catch (const DeviceError& error) {
        const bool is_full = dynamic_cast<const OutOfMemoryError*>(&error) != nullptr;
        EXPECT_EQ(is_full, status == WEFT_DRIVER_OUT_OF_MEMORY) << error.what();
      }
      const Device old = std::exchange(device_, open_expendable());
      ASSERT_EQ(old == device_, status == WEFT_DRIVER_OUT_OF_MEMORY);
      if (old != device_) attempt = prepare(folder);
      EXPECT_TRUE(attempt() == expected_);
    }
    if (is_long) std::cout << points << " of " << calls << " calls\n";
  }

 private:
  Job::Attempt prepare(const TempDir& folder) const {
    Job::Attempt attempt = GetParam().prepare(device_, folder);
    device_.release_cached_memory();  // so that the attempt needs new buffers
    return attempt;
  }

  int64_t count_calls(const std::vector<DriverCall>& kinds) const {
    const TempDir folder;
    const Job::Attempt attempt = prepare(folder);
    const Fault never(WEFT_DRIVER_FAILED, kinds, INT64_MAX);
    attempt();
    return never.calls();
  }

  Device device_ = open_expendable();
  std::string expected_;
};
INSTANTIATE_TEST_SUITE_P(, Faults,
                         testing::Values(Job{"ops", compute}, Job{"generation", generate_alone},
                                         Job{"batch", generate_in_a_batch},
                                         Job{"training", train_or_resume}),
                         [](const auto& test) { return test.param.name; });

TEST_P(Faults, TheWorkSucceedsAfterALackOfMemoryOrALoss) {
  using enum DriverCall;
  sweep(WEFT_DRIVER_OUT_OF_MEMORY, {create_buffer, write}, is_long ? 200 : 4);
  // Polls are left out, as their number varies from run to run.
  sweep(WEFT_DRIVER_LOST, {create_buffer, write, read, submit}, is_long ? 8 : 1);
}

TEST(Loss, OldTensorsKeepFailingBesideTheNewDevice) {
  // Memory that runs out in a submission leaves unknown work undone, so that is a loss too.
  for (const auto& [status, call] : {std::pair(WEFT_DRIVER_LOST, DriverCall::poll),
                                     std::pair(WEFT_DRIVER_OUT_OF_MEMORY, DriverCall::submit)}) {
    const Tensor old = Tensor::from<float>({1, 2}, {2}, open_expendable()) * 2;
    {
      const Fault fault(status, {call}, 0);
      EXPECT_THROW(old.to_vector(), DeviceError);
    }
    const Tensor fresh = Tensor::from<float>({1, 2}, {2}, open_expendable());
    EXPECT_EQ((fresh * 2).to_vector(), (std::vector<float>{2, 4}));
    EXPECT_EQ(open_expendable(), fresh.device());
    EXPECT_THROW(old.to_vector(), DeviceError);
    EXPECT_THROW(old + fresh, InputError);
  }
}

TEST(FullDevice, WorkThatCouldNotBeSubmittedIsKept) {
  const Device device = open_expendable();
  const Tensor doubled = Tensor::from<float>({1, 2}, {2}, device) * 2;
  {
    const Fault fault(WEFT_DRIVER_OUT_OF_MEMORY, {DriverCall::write}, 0);  // of its parameters
    EXPECT_THROW(device.flush(), OutOfMemoryError);
  }
  EXPECT_EQ(doubled.to_vector(), (std::vector<float>{2, 4}));
}

}  // namespace
}  // namespace weft::test
