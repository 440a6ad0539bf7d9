#include "weft/tune.h"

#include "backend/gpu/gpu_backend.h"
#include "core/deferral.h"
#include "core/fail.h"

namespace weft {

std::vector<TunedKernel> tune(const Device& device, const std::function<void()>& workload,
                              const std::function<void(const TunedKernel&)>& on_tuned) {
  if (device.is_cpu()) fail<UnsupportedError>("tune", "only a GPU has tiles to tune, not the cpu");
  gpu::Context& context = gpu::context_of(device);
  std::vector<TunedKernel> results;
  const auto report = [&](TunedKernel result) {
    if (on_tuned) on_tuned(result);
    results.push_back(std::move(result));
  };
  gpu::Tuning::Search search{report};
  {
    const std::lock_guard lock(context.mutex);
    if (context.tuning.search != nullptr) {
      fail<ArgumentError>("tune", "{} is being tuned already", device.info().id);
    }
    context.tuning.save();  // so that a folder that cannot be written costs no search
    context.tuning.search = &search;
  }
  const auto finish = [&] {
    const std::lock_guard lock(context.mutex);
    context.tuning.search = nullptr;
    context.tuning.save();
  };
  try {
    workload();
    run_deferred();
  } catch (...) {
    finish();
    throw;
  }
  finish();
  return results;
}

std::filesystem::path tuning_file(const Device& device) {
  return device.is_cpu() ? std::filesystem::path() : gpu::context_of(device).tuning.file();
}

void forget_tuning(const Device& device) {
  if (device.is_cpu()) return;
  gpu::Context& context = gpu::context_of(device);
  const std::lock_guard lock(context.mutex);
  context.tuning.forget();
}

}  // namespace weft
