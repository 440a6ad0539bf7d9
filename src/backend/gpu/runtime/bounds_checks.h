// WEFT_GPU_CHECKS: finds kernels that reach outside their tensors.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "backend/gpu/runtime/queue.h"

namespace weft::gpu {

/// What to open the device with: the checks need one binding more than baseline kernels use.
inline Capabilities with_report_binding(Capabilities capabilities) {
  uint32_t& bindings = capabilities.adapter.limits.storage_bindings;
  if (capabilities.checks_bounds && bindings == 8) ++bindings;
  return capabilities;
}

class BoundsChecks {
 public:
  /// At each end of every buffer. Bindings start at multiples of it.
  static constexpr uint64_t guard_bytes = 256;

  BoundsChecks(const DriverDevice& driver, Queue& queue);

  /// The kernel, with a check on each index into a binding. It binds report() as `report_binding`.
  static std::string instrumented(std::string_view wgsl, size_t report_binding);
  WeftBinding report() const { return {report_.handle(), 0, sizeof(Report)}; }

  void write_guards(WeftHandle buffer, uint64_t bytes) const;

  // These wait for the device, and throw DeviceError.
  /// `operands` names the bindings, if they are known.
  void check_report(std::string_view kernel, std::span<const std::string> operands = {}) const;
  void check_guards(std::string_view kernel, WeftHandle buffer, uint64_t bytes) const;

 private:
  struct Report {
    uint32_t faulted, binding, index, length;
  };

  void clear_report() const;
  void download(const WeftBinding& source, void* destination) const;

  Queue& queue_;
  Resource report_;
};

}  // namespace weft::gpu
