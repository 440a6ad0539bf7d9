#include "backend/gpu/runtime/driver_device.h"

#include "core/fail.h"

namespace weft::gpu {

bool check(WeftStatus status, std::string_view doing) {
  switch (status) {
    case WEFT_DRIVER_OK:
      return true;
    case WEFT_DRIVER_PENDING:
      return false;
    case WEFT_DRIVER_OUT_OF_MEMORY:
      fail<OutOfMemoryError>("gpu", "out of memory while {}", doing);
    case WEFT_DRIVER_LOST:
      fail<DeviceError>("gpu", "the device was lost while {}: {}", doing, weft_driver_error());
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

Resource DriverDevice::create_buffer(uint32_t kind, uint64_t bytes) const {
  WeftHandle buffer = 0;
  check(weft_driver_create_buffer(driver_.get(), kind, bytes, &buffer), "making a buffer");
  return {driver_.get(), buffer};
}

void DriverDevice::write(const WeftBinding& target, const void* data) const {
  check(weft_driver_write_buffer(driver_.get(), &target, data), "uploading");
}

void DriverDevice::read(const Resource& buffer, std::span<std::byte> destination) const {
  check(weft_driver_read_buffer(driver_.get(), buffer.handle(), destination.data(),
                                destination.size()),
        "reading a result");
}

Resource DriverDevice::create_pipeline(const WeftPipeline& description) const {
  WeftHandle handle = 0;
  check(weft_driver_create_pipeline(driver_.get(), &description, &handle),
        message("compiling {}", description.label));
  Resource pipeline(driver_.get(), handle);
  wait(handle);
  return pipeline;
}

Resource DriverDevice::create_bind_group(WeftHandle pipeline,
                                         std::span<const WeftBinding> bindings) const {
  WeftHandle group = 0;
  check(weft_driver_create_bind_group(driver_.get(), pipeline, bindings.data(), bindings.size(),
                                      &group),
        "binding buffers");
  return {driver_.get(), group};
}

Resource DriverDevice::submit(const WeftBatch& batch) const {
  WeftHandle submission = 0;
  check(weft_driver_submit(driver_.get(), &batch, &submission), "submitting work");
  return {driver_.get(), submission};
}

bool DriverDevice::is_done(const Resource& submission) const {
  return check(weft_driver_poll(driver_.get(), submission.handle(), false), "running kernels");
}

void DriverDevice::wait(WeftHandle handle) const {
  if (!check(weft_driver_poll(driver_.get(), handle, true), "waiting for the device")) {
    fail<UnsupportedError>("gpu", "a call would wait for the GPU, and on the web it must poll");
  }
}

void DriverDevice::pace(const Resource& submission) const {
  check(weft_driver_poll(driver_.get(), submission.handle(), true), "waiting for the device");
}

}  // namespace weft::gpu
