#include "backend/cpu/cpu_backend.h"

#include <cstring>

#include "backend/cpu/platform.h"
#include "backend/cpu/primitives.h"

namespace weft {
namespace cpu {
namespace {

// Later ops may change the tensor, so its bytes are copied at once.
class Snapshot final : public PendingRead {
 public:
  Snapshot(const std::byte* data, size_t bytes) : bytes_(data, data + bytes) {}

  bool ready() override { return true; }
  void finish(std::span<std::byte> destination) override {
    std::memcpy(destination.data(), bytes_.data(), bytes_.size());
  }

 private:
  std::vector<std::byte> bytes_;
};

}  // namespace

CpuBackend::CpuBackend()
    : info_{.id = "cpu",
            .name = processor_name(),
            .kind = DeviceKind::cpu,
            .driver = simd_primitives().instruction_set,
            .features = {"f16", "f64"},
            .limits = {{"cores", available_cores()}}} {}

void CpuBackend::write(const Tensor& contiguous, std::span<const std::byte> bytes) {
  std::memmove(host_pointer(contiguous), bytes.data(), bytes.size());
}

std::unique_ptr<PendingRead> CpuBackend::start_read(const Tensor& contiguous) {
  return std::make_unique<Snapshot>(host_pointer(contiguous),
                                    byte_size(contiguous.dtype(), contiguous.numel()));
}

}  // namespace cpu

Device Device::cpu() {
  // Never destroyed: the destructors of other statics may still use tensors.
  static const auto* const device = new Device(std::make_shared<cpu::CpuBackend>());
  return *device;
}

}  // namespace weft
