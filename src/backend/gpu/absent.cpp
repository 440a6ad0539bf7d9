// Stands in for the GPU back end in a build with WEFT_GPU=OFF.
#include "backend/gpu/adapters.h"
#include "core/fail.h"
#include "weft/trace.h"
#include "weft/tune.h"

namespace weft {
namespace {

template <class E>
[[noreturn]] void refuse(std::string_view where) {
  fail<E>(where, "this build of Weft has no GPU back end (WEFT_GPU=OFF)");
}

}  // namespace

std::vector<DeviceInfo> gpu::list_adapters() { return {}; }

void gpu::limit_submissions(const Device& /*device*/, double /*seconds*/, int /*max_queued*/) {}

void gpu::call_in_replays(const Device& /*device*/, const std::function<void()>& /*effect*/) {}

Device Device::gpu(const GpuOptions& /*options*/) { refuse<DeviceError>("gpu"); }

std::vector<TunedKernel> tune(const Device&, const std::function<void()>&,
                              const std::function<void(const TunedKernel&)>&) {
  refuse<UnsupportedError>("tune");
}
std::filesystem::path tuning_file(const Device&) { return {}; }
void forget_tuning(const Device&) {}

GpuTrace::GpuTrace(Device device) : device_(std::move(device)) {
  refuse<UnsupportedError>("trace");
}
void GpuTrace::record(std::string_view, const std::function<void()>&) {}
void GpuTrace::save(const std::filesystem::path&) const {}

}  // namespace weft
