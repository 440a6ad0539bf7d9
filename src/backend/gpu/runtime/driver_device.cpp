#include "backend/gpu/runtime/driver_device.h"

#include "core/fail.h"

namespace weft::gpu {
namespace {

std::atomic<FaultHook> fault_hook = nullptr;

[[noreturn]] void fail_lost(std::string_view doing, std::string_view cause) {
  fail<DeviceError>("gpu", "the device was lost while {}: {}", doing, cause);
}

}  // namespace

void set_fault_hook(FaultHook hook) { fault_hook = hook; }

bool check(WeftStatus status, std::string_view doing) {
  switch (status) {
    case WEFT_DRIVER_OK:
      return true;
    case WEFT_DRIVER_PENDING:
      return false;
    case WEFT_DRIVER_OUT_OF_MEMORY:
      fail<OutOfMemoryError>("gpu", "out of memory while {}", doing);
    case WEFT_DRIVER_LOST:
      fail_lost(doing, weft_driver_error());
    case WEFT_DRIVER_FAILED:
      break;
  }
  fail<DeviceError>("gpu", "{} failed: {}", doing, weft_driver_error());
}

DriverDevice::DriverDevice(const Capabilities& capabilities,
                           std::span<const uint8_t> pipeline_cache) {
  WeftDriver* opened = nullptr;
  check(weft_driver_open(capabilities.driver_index, capabilities.adapter.features,
                         &capabilities.limits(), pipeline_cache.data(), pipeline_cache.size(),
                         &opened),
        "opening the device");
  driver_.reset(opened);
  wait(0);
}

std::span<const uint8_t> DriverDevice::pipeline_cache() const {
  const uint8_t* data = nullptr;
  uint64_t bytes = 0;
  check(weft_driver_pipeline_cache(driver_.get(), &data, &bytes), "reading the pipeline cache");
  return {data, static_cast<size_t>(bytes)};
}

void DriverDevice::note_loss(std::string cause) const {
  cause_of_loss_ = std::move(cause);
  is_lost_ = true;
}

void DriverDevice::look_for_loss() const {
  if (!is_lost_ && weft_driver_poll(driver_.get(), 0, false) == WEFT_DRIVER_LOST) {
    note_loss(weft_driver_error());
  }
}

template <class Function, class... Args>
bool DriverDevice::call(DriverCall kind, std::string_view doing, Function function,
                        Args... args) const {
  if (!is_lost_) {
    const FaultHook hook = fault_hook;
    const WeftStatus injected = hook != nullptr ? hook(kind) : WEFT_DRIVER_OK;
    const WeftStatus status =
        injected != WEFT_DRIVER_OK ? injected : function(driver_.get(), args...);
    const bool runs_work = kind == DriverCall::submit || kind == DriverCall::poll;
    if (status == WEFT_DRIVER_LOST) {
      note_loss(status == injected ? "a test said so" : weft_driver_error());
    } else if (status == WEFT_DRIVER_OUT_OF_MEMORY && runs_work) {
      // Nobody can tell which kernels ran, so any tensor may hold wrong values from here on.
      note_loss("it ran out of memory in the middle of its work");
    } else {
      return check(status, doing);
    }
  }
  fail_lost(doing, cause_of_loss_);
}

Resource DriverDevice::create_buffer(uint32_t kind, uint64_t bytes) const {
  WeftHandle buffer = 0;
  call(DriverCall::create_buffer, "making a buffer", weft_driver_create_buffer, kind, bytes,
       &buffer);
  return {driver_.get(), buffer};
}

void DriverDevice::write(const WeftBinding& target, const void* data) const {
  call(DriverCall::write, "uploading", weft_driver_write_buffer, &target, data);
}

void DriverDevice::read(const Resource& buffer, std::span<std::byte> destination) const {
  call(DriverCall::read, "reading a result", weft_driver_read_buffer, buffer.handle(),
       destination.data(), destination.size());
}

Resource DriverDevice::create_pipeline(const WeftPipeline& description) const {
  WeftHandle handle = 0;
  call(DriverCall::compile, message("compiling {}", description.label), weft_driver_create_pipeline,
       &description, &handle);
  Resource pipeline(driver_.get(), handle);
  wait(handle);
  return pipeline;
}

Resource DriverDevice::create_bind_group(WeftHandle pipeline,
                                         std::span<const WeftBinding> bindings) const {
  WeftHandle group = 0;
  call(DriverCall::bind, "binding buffers", weft_driver_create_bind_group, pipeline,
       bindings.data(), bindings.size(), &group);
  return {driver_.get(), group};
}

Resource DriverDevice::submit(const WeftBatch& batch) const {
  WeftHandle submission = 0;
  call(DriverCall::submit, "submitting work", weft_driver_submit, &batch, &submission);
  return {driver_.get(), submission};
}

bool DriverDevice::is_done(const Resource& submission) const {
  return call(DriverCall::poll, "running kernels", weft_driver_poll, submission.handle(), false);
}

void DriverDevice::wait(WeftHandle handle) const {
  if (!call(DriverCall::poll, "waiting for the device", weft_driver_poll, handle, true)) {
    fail<UnsupportedError>("gpu", "a call would wait for the GPU, and on the web it must poll");
  }
}

void DriverDevice::pace(const Resource& submission) const {
  call(DriverCall::poll, "waiting for the device", weft_driver_poll, submission.handle(), true);
}

}  // namespace weft::gpu
