// driver.h with ownership and exceptions.
#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "backend/gpu/runtime/capabilities.h"
#include "backend/gpu/runtime/fault_hook.h"
#include "driver/driver.h"

namespace weft::gpu {

/// Throws DeviceError or OutOfMemoryError on a failure. Returns false while the work is pending.
bool check(WeftStatus status, std::string_view doing);

/// Owns a handle.
class Resource {
 public:
  Resource() = default;
  Resource(WeftDriver* driver, WeftHandle handle) : driver_(driver), handle_(handle) {}
  Resource(Resource&& other) noexcept { *this = std::move(other); }
  Resource& operator=(Resource&& other) noexcept {
    std::swap(driver_, other.driver_);
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Resource() {
    if (handle_ != 0) weft_driver_release(driver_, handle_);
  }

  WeftHandle handle() const { return handle_; }

 private:
  WeftDriver* driver_ = nullptr;
  WeftHandle handle_ = 0;
};

class DriverDevice {
 public:
  DriverDevice(const Capabilities& capabilities, std::span<const uint8_t> pipeline_cache);

  std::span<const uint8_t> pipeline_cache() const;
  double seconds_per_tick() const { return weft_driver_seconds_per_tick(driver_.get()); }

  Resource create_buffer(uint32_t kind, uint64_t bytes) const;
  void write(const WeftBinding& target, const void* data) const;
  void read(const Resource& buffer, std::span<std::byte> destination) const;

  Resource create_pipeline(const WeftPipeline& description) const;
  Resource create_bind_group(WeftHandle pipeline, std::span<const WeftBinding> bindings) const;

  Resource submit(const WeftBatch& batch) const;
  bool is_done(const Resource& submission) const;
  /// On the web, which cannot wait, it throws unless the work is done.
  void wait(WeftHandle handle) const;
  /// Waits where that is possible, so that the host does not run far ahead.
  void pace(const Resource& submission) const;

  /// Whether a call has found the device lost, after which all of them throw. It needs no lock.
  bool is_lost() const { return is_lost_; }
  /// Asks the driver about a loss that no call has met yet.
  void look_for_loss() const;

 private:
  /// check() for a driver's function of this device.
  template <class Function, class... Args>
  bool call(DriverCall kind, std::string_view doing, Function function, Args... args) const;
  void note_loss(std::string cause) const;

  mutable std::atomic<bool> is_lost_ = false;
  mutable std::string cause_of_loss_;
  std::unique_ptr<WeftDriver, void (*)(WeftDriver*)> driver_{nullptr, weft_driver_close};
};

}  // namespace weft::gpu
