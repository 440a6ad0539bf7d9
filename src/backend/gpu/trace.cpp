#include "weft/trace.h"

#include "backend/gpu/gpu_backend.h"
#include "core/deferral.h"
#include "core/fail.h"

namespace weft {

GpuTrace::GpuTrace(Device device)
    : device_(std::move(device)), timeline_(std::make_shared<gpu::Timeline>(device_.describe())) {
  if (!device_.info().has("timestamps")) {
    fail<UnsupportedError>("trace", "it needs a GPU with timestamps, which {} is not",
                           device_.info().id);
  }
}

void GpuTrace::record(std::string_view label, const std::function<void()>& work) {
  gpu::Context& context = gpu::context_of(device_);
  const auto trace_into = [&](std::shared_ptr<gpu::Timeline> timeline) {
    run_deferred();
    const std::lock_guard lock(context.mutex);
    return context.queue.trace_into(std::move(timeline));
  };
  timeline_->set_label(label);
  const std::shared_ptr<gpu::Timeline> outer = trace_into(timeline_);
  try {
    work();
  } catch (...) {
    trace_into(outer);
    throw;
  }
  trace_into(outer);
}

void GpuTrace::save(const std::filesystem::path& path) const { timeline_->save(path); }

}  // namespace weft
